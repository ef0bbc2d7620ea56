package org.gpulease.monitoring.web;

import java.util.HashMap;
import java.util.Map;
import org.gpulease.monitoring.history.UsageHistory;
import org.gpulease.monitoring.reports.Views;
import org.gpulease.server.session.Node;

/** All that {@code --http} serves, by exact path. */
public final class Routes {
    private Routes() {}

    public static Map<String, Route> of(Node node, UsageHistory history, Views views) {
        Map<String, Route> routes = new HashMap<>(Page.routes(views));
        routes.put(
                "/metrics", () -> node.lastKnown().thenCombineAsync(history.byUser(), Metrics::of, WebServer.THREADS));
        return routes;
    }
}
