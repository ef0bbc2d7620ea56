package org.gpulease.server.jobs;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.gpulease.api.BatchSystem;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.LeaseTable;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.Threads;
import org.gpulease.server.hardware.Hardware;

/** Tells the scheduler of each change in what jobs could have here. Changes that come during a report make one more. */
public final class Capacity implements Conductor.Listener {
    private record Counts(int inService, int free) {}

    private final BatchSystem batchSystem;
    private final Hardware hardware;
    private final Executor thread = Threads.serial("capacity");
    private volatile Optional<Counts> latest = Optional.empty();
    private Optional<Counts> reported = Optional.empty();

    public Capacity(BatchSystem batchSystem, Hardware hardware) {
        this.batchSystem = batchSystem;
        this.hardware = hardware;
    }

    @Override
    public void applied(LeaseTable table) {
        // Counts from a driver that is still starting would have Maui defer jobs.
        if (hardware.settled().isDone()) {
            var counts = Optional.of(new Counts(
                    (int) table.gpus().stream().filter(GpuStatus::inService).count(),
                    table.openToStartingJobs().size()));
            if (!counts.equals(latest)) {
                latest = counts;
                Threads.inBackground(flush());
            }
        }
    }

    /** Completes once the latest counts have been reported. */
    CompletableFuture<Void> flush() {
        return CompletableFuture.runAsync(
                () -> {
                    Optional<Counts> counts = latest;
                    if (!counts.equals(reported)) {
                        reported = counts;
                        counts.ifPresent(now -> batchSystem.reportCapacity(now.inService(), now.free()));
                    }
                },
                thread);
    }
}
