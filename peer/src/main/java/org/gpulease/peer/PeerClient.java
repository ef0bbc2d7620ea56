package org.gpulease.server.peer;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Carries messages between daemons, so that each side knows that the other is root on a host of this cluster. */
public interface Courier {
    /**
     * Sends a message to the daemon on a host, and gives its reply. Within the time allowed, the future fails with a
     * {@link org.gpulease.api.Failure} that names host, cause and remedy.
     */
    CompletableFuture<String> send(String host, String message, Duration allowed);
}
