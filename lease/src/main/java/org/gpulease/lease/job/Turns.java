package org.gpulease.server.jobs;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.gpulease.server.core.Threads;

/** Lets asynchronous work on one job run one piece at a time, while other jobs go on. */
final class Turns {
    private final Executor thread;
    private final Map<String, CompletableFuture<?>> last = new ConcurrentHashMap<>();

    Turns(Executor thread) {
        this.thread = thread;
    }

    /** The work begins on the thread, once the job's earlier work has ended. */
    <T> CompletableFuture<T> take(String jobId, Supplier<CompletableFuture<T>> work) {
        var over = new CompletableFuture<Void>();
        CompletableFuture<?> before = Objects.requireNonNullElse(last.put(jobId, over), Threads.done());
        CompletableFuture<T> result = before.thenComposeAsync(ready -> work.get(), thread);
        Threads.whenDone(result, () -> {
            last.remove(jobId, over);
            over.complete(null);
        });
        return result;
    }
}
