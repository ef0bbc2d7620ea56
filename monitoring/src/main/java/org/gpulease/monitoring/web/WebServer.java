package org.gpulease.monitoring.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.Endpoint;
import org.gpulease.monitoring.web.Routes.Route;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The read-only HTTP server. Anyone who reaches the port may ask, so clients are limited in number and in time, and
 * share their answers.
 */
public final class WebServer {
    /** One for each client that is being served, so that a slow one holds up nobody. */
    static final Executor THREADS = Threads.elastic("http");

    private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);
    private static final int MOST_CLIENTS = 128;
    private static final Duration RETRY = Duration.ofSeconds(2);
    private static final Duration KEPT = Duration.ofSeconds(1);
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final String POLICY =
            "default-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";

    @SuppressWarnings("ArrayRecordComponent") // Many clients share the bytes, and none changes them.
    private record Response(int status, String type, byte[] body) {
        static Response refusal(int status, String why) {
            return new Response(status, "text/plain; charset=utf-8", (Text.printable(why) + "\n").getBytes(UTF_8));
        }
    }

    private final Endpoint endpoint;
    private final Map<String, Route> routes;
    private final Map<String, CompletableFuture<Response>> kept = new ConcurrentHashMap<>();

    private WebServer(Endpoint endpoint, Map<String, Route> routes) {
        this.endpoint = endpoint;
        this.routes = routes;
    }

    /** Returns at once. If the address cannot be had, it says so and keeps trying: leases do not depend on it. */
    public static void start(Endpoint endpoint, Supplier<Map<String, Route>> routes) {
        THREADS.execute(() -> {
            // The JDK's server takes its limits in no other way. Times are in seconds.
            System.setProperty("jdk.httpserver.maxConnections", Integer.toString(MOST_CLIENTS));
            System.setProperty("sun.net.httpserver.maxReqTime", "5");
            System.setProperty("sun.net.httpserver.maxRspTime", "60");
            System.setProperty("sun.net.httpserver.maxReqHeaderSize", "32768");
            System.setProperty("sun.net.httpserver.nodelay", "true");
            new WebServer(endpoint, routes.get()).listen(false);
        });
    }

    private void listen(boolean warned) {
        try {
            var address = new InetSocketAddress(InetAddress.getByName(endpoint.host()), endpoint.port());
            // The JDK's server keeps its socket and timers if it cannot bind, so a plain socket tries first.
            try (var trial = ServerSocketChannel.open()) {
                trial.bind(address);
            }
            HttpServer server = HttpServer.create(address, MOST_CLIENTS);
            server.setExecutor(THREADS);
            server.createContext("/", this::serve);
            server.start();
            LOG.info("answering at http://{}/", endpoint);
        } catch (IOException | UnsupportedAddressTypeException e) {
            if (!warned) {
                LOG.warn(
                        "cannot listen on {} ({}); free the port or correct the http setting; trying again every {} s",
                        endpoint,
                        Text.cause(e),
                        RETRY.toSeconds());
            }
            Threads.whenDone(Threads.delay(RETRY), () -> THREADS.execute(() -> listen(true)));
        }
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String method = exchange.getRequestMethod();
            Response answer = method.equals("GET") || method.equals("HEAD")
                    ? answer(exchange.getRequestURI().getPath())
                    : Response.refusal(405, "this server is read-only; use GET");
            Headers headers = exchange.getResponseHeaders();
            headers.set("Allow", "GET, HEAD");
            headers.set("Content-Type", answer.type());
            headers.set("Content-Security-Policy", POLICY);
            headers.set("X-Content-Type-Options", "nosniff");
            headers.set("Cache-Control", "no-store");
            if (method.equals("HEAD")) {
                exchange.sendResponseHeaders(answer.status(), -1);
            } else {
                exchange.sendResponseHeaders(answer.status(), answer.body().length);
                writeInPieces(answer.body(), exchange.getResponseBody());
            }
        }
    }

    /** The JDK's server keeps, for each client, a buffer of twice the largest write. */
    private static void writeInPieces(byte[] body, OutputStream out) throws IOException {
        new ByteArrayInputStream(body).transferTo(out);
    }

    private Response answer(String path) {
        Route route = routes.get(path);
        if (route == null) {
            return Response.refusal(404, "nothing is here; try / or /metrics");
        }
        return kept.computeIfAbsent(path, absent -> ask(path, route))
                .copy()
                .completeOnTimeout(
                        Response.refusal(503, "gpuleased has no answer yet; try again"),
                        PATIENCE.toSeconds(),
                        TimeUnit.SECONDS)
                .join();
    }

    private CompletableFuture<Response> ask(String path, Route route) {
        CompletableFuture<Response> answer = Threads.on(THREADS, route)
                .handleAsync(
                        (content, thrown) -> thrown == null
                                ? new Response(
                                        200, content.type(), content.text().getBytes(UTF_8))
                                : failed(path, thrown),
                        THREADS);
        Threads.whenDone(answer.thenCompose(given -> Threads.delay(KEPT)), () -> kept.remove(path));
        return answer;
    }

    private static Response failed(String path, Throwable thrown) {
        return Failure.within(thrown)
                .map(failure -> Response.refusal(503, failure.getMessage()))
                .orElseGet(() -> {
                    LOG.error("internal fault in {}", path, thrown);
                    return Response.refusal(500, "internal fault; ask the admin to report it, with gpuleased's log");
                });
    }
}
