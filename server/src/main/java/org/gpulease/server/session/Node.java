package org.gpulease.server.session;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.GpuStatus;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.SteadyClock;
import org.gpulease.server.hardware.Hardware;
import org.gpulease.server.owners.Owners;

/** The parts of the daemon that every caller's session works with. */
public record Node(
        String name, Settings settings, Hardware hardware, Conductor conductor, Owners owners, SteadyClock clock) {

    /** Fails if a job that asked for no GPUs may not lease any. */
    public void allowUnrequested() {
        if (settings.unrequestedJobs == Settings.UnrequestedJobs.FORBID) {
            throw new Failure(
                    ExitCode.NOT_ALLOWED,
                    "at this site a job must ask for its GPUs; add :gpus=N to its nodes= request");
        }
    }

    /** Brings the table up to date for a caller who will not wait: ended leases are gone, and busy GPUs read again. */
    public CompletableFuture<Void> catchUp() {
        return owners.caughtUp()
                .thenCompose(done -> conductor.query(table -> table.gpus().stream()
                        .filter(status -> !status.processes().isEmpty()
                                || status.state() == GpuStatus.State.BUSY
                                || (status.leases().isEmpty() && !status.inService()))
                        .map(GpuStatus::gpu)
                        .toList()))
                .thenCompose(hardware::refresh);
    }
}
