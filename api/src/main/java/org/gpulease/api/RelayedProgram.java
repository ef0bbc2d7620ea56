package org.gpulease.api;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A command or hook that runs inside the daemon for one caller. It starts on a worker thread, and must not block on
 * the futures that it is given. A {@link Failure}, thrown or in the future, is told to the caller.
 */
@FunctionalInterface
public interface RelayedProgram {
    CompletableFuture<Outcome> run(Session session, List<String> arguments);
}
