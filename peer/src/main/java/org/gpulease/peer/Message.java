package org.gpulease.server.peer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.gpulease.server.store.Json;

/**
 * The answer to the one message that asks a daemon to do nothing.
 *
 * @param clockMillis the daemon's time of day
 */
public record Ping(long clockMillis) {
    public static final String REQUEST = "ping";

    /** A courier's handler that answers pings itself, and passes on all else. */
    public static Function<String, CompletableFuture<String>> before(
            Function<String, CompletableFuture<String>> handler) {
        return message -> message.equals(REQUEST)
                ? completedFuture(Json.write(new Ping(System.currentTimeMillis())))
                : handler.apply(message);
    }
}
