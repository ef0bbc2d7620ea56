package org.gpulease.batch.doctor;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.gpulease.lease.Gpu;

/** What doctor offers to a batch system's checks. */
public interface DoctorRun {
    /** Begins work that several checks need. It fails a little before they would run out of time. */
    <T> CompletableFuture<T> begin(Supplier<T> work);

    String hostName();

    /** The driver's GPUs, or empty if it does not say. This may block. */
    Optional<List<Gpu>> gpus();

    /** A node without GPUs needs no gpulease, unless it has been given our hooks. This may block. */
    boolean needsDaemon();

    /** Waits for shared work, and gives nothing if it failed: one check reports that, and the others are skipped. */
    static <T> Optional<T> ifAny(CompletableFuture<T> work) {
        return work.thenApply(Optional::of)
                .exceptionally(failed -> Optional.empty())
                .join();
    }
}
