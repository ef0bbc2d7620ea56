package org.gpulease.monitoring.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.gpulease.api.Json;
import org.gpulease.monitoring.history.UsageHistory;
import org.gpulease.monitoring.reports.Views;
import org.gpulease.server.session.Node;

/** All that {@code --http} serves, by exact path: the metrics, the page's files, and the data that the page asks for. */
public final class Routes {
    /** The body of an answer, which is sent as UTF-8. */
    public record Content(String type, String text) {}

    /** What is served at a path. It is asked at most once a second, however many clients there are. */
    public interface Route extends Supplier<CompletableFuture<Content>> {}

    private Routes() {}

    public static Map<String, Route> of(Node node, UsageHistory history, Views views) {
        Map<String, Route> routes = new HashMap<>(Map.of(
                "/", file("index.html", "text/html; charset=utf-8"),
                "/icon.svg", file("icon.svg", "image/svg+xml"),
                "/page.css", file("page.css", "text/css; charset=utf-8"),
                "/view/node", json(views::node),
                "/view/node-day", json(views::nodeDay),
                "/view/cluster", json(views::cluster),
                "/view/cluster-day", json(views::clusterDay)));
        routes.put(
                "/metrics", () -> node.lastKnown().thenCombineAsync(history.byUser(), Metrics::of, WebServer.THREADS));
        for (String script : List.of("page.js", "dom.js", "tiles.js", "timeline.js")) {
            routes.put("/" + script, file(script, "text/javascript; charset=utf-8"));
        }
        return routes;
    }

    private static Route file(String name, String type) {
        return () -> {
            try (InputStream file = requireNonNull(Routes.class.getResourceAsStream(name), name)) {
                return completedFuture(new Content(type, new String(file.readAllBytes(), UTF_8)));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
    }

    private static Route json(Supplier<CompletableFuture<? extends Record>> source) {
        return () -> source.get().thenApply(value -> new Content("application/json", Json.write(value)));
    }
}
