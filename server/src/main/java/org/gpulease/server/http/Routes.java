package org.gpulease.server.http;

import java.util.Map;
import org.gpulease.server.session.Node;
import org.gpulease.server.usage.UsageHistory;

/** All that {@code --http} serves, by exact path. */
public final class Routes {
    private Routes() {}

    public static Map<String, Route> of(Node node, UsageHistory history) {
        return Map.of(
                "/metrics", () -> node.lastKnown().thenCombineAsync(history.byUser(), Metrics::of, WebServer.THREADS));
    }
}
