package org.gpulease.node.proc;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Reads files of /proc that wait for a lock on a process's memory, which a hung file server or driver can hold. */
final class SlowFiles {
    private final Executor readers = Executors.newCachedThreadPool(task -> {
        var thread = new Thread(task, "proc");
        thread.setDaemon(true);
        return thread;
    });
    private final Set<Integer> underWay = ConcurrentHashMap.newKeySet();
    private final Duration patience;

    SlowFiles(Duration patience) {
        this.patience = patience;
    }

    /** Empty if the reader takes too long, and at once while an earlier one is still at that process. */
    <T> Optional<T> read(int pid, Supplier<T> reader) {
        if (!underWay.add(pid)) {
            return Optional.empty();
        }
        return CompletableFuture.supplyAsync(
                        () -> {
                            try {
                                return Optional.of(reader.get());
                            } finally {
                                underWay.remove(pid);
                            }
                        },
                        readers)
                .completeOnTimeout(Optional.empty(), patience.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }
}
