package org.gpulease.host.doctor;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What doctor offers to a batch system's checks. */
public interface Shared {
    /** Begins work that several checks need. It fails a little before they would run out of time. */
    <T> CompletableFuture<T> begin(Supplier<T> work);

    String hostName();

    /** A node without GPUs needs no gpulease, unless it has been given our hooks. This may block. */
    boolean needsDaemon();

    /** Waits for shared work. Its failure is for one check to report, and the others go without. */
    static <T> Optional<T> ifAny(CompletableFuture<T> work) {
        return work.thenApply(Optional::of)
                .exceptionally(failed -> Optional.empty())
                .join();
    }
}
