package org.gpulease.server.session;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.NodeStatus;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.LeaseTable;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.SteadyClock;
import org.gpulease.server.hardware.Hardware;
import org.gpulease.server.owners.Owners;
import org.gpulease.server.owners.ShareTurns;

/** The parts of the daemon that every caller's session works with. */
public record Node(
        String name,
        Settings settings,
        Hardware hardware,
        Conductor conductor,
        Owners owners,
        ShareTurns turns,
        SteadyClock clock) {

    /** The node as the table has it, with no call to the driver. */
    public CompletableFuture<NodeStatus> lastKnown() {
        return hardware.settled()
                .thenCompose(settled -> conductor.query(table ->
                        new NodeStatus(name, settings.simulate, hardware.fault(), table.gpus(), table.waiting())));
    }

    /** The GPUs as they were last read, once the driver has started or failed to. */
    public CompletableFuture<List<GpuStatus>> gpus() {
        return hardware.settled().thenCompose(settled -> conductor.query(LeaseTable::gpus));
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

    /** Completes once the driver has started or failed to, and the leases whose processes have gone are ended. */
    public CompletableFuture<Void> settled() {
        return hardware.settled().thenCompose(settled -> owners.caughtUp());
    }
}
