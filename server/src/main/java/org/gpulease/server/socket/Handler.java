package org.gpulease.server.socket;

import java.util.concurrent.CompletableFuture;

/** Takes whole requests. */
@FunctionalInterface
public interface Handler {
    /** Must not block. The future completes once the request has left any queue, where it would outlast its caller. */
    CompletableFuture<?> accept(Connection connection, Frame frame);
}
