package org.gpulease.monitoring.reports;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.gpulease.server.threads.Threads;

/** Work that callers share, so that however many ask, it is done once at a time and with a rest in between. */
final class SingleFlight<T> {
    private final Supplier<CompletableFuture<T>> work;
    private final Duration rest;
    private CompletableFuture<Void> rested = Threads.done();
    private Optional<CompletableFuture<T>> running = Optional.empty();

    SingleFlight(Supplier<CompletableFuture<T>> work, Duration rest) {
        this.work = work;
        this.rest = rest;
    }

    /** The result of the work that is under way, or else of the next. None is kept. */
    synchronized CompletableFuture<T> next() {
        if (running.isPresent()) {
            return running.get();
        }
        var result = new CompletableFuture<T>();
        running = Optional.of(result);
        Threads.inBackground(rested.thenCompose(ready -> work.get()).handle((value, thrown) -> {
            finish();
            return thrown == null ? result.complete(value) : result.completeExceptionally(thrown);
        }));
        return result;
    }

    private synchronized void finish() {
        running = Optional.empty();
        rested = Threads.delay(rest);
    }
}
