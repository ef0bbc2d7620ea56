package org.gpulease.api;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.GpuFilter;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Tenure;

/** The node's leases, as one caller may see and change them. */
public interface Leases {
    /** Which process is to own the lease. */
    sealed interface Recipient {
        /** The shell that will use the printed value. */
        record CallingShell() implements Recipient {}

        /** The caller itself, which goes on to exec the named command. */
        record Command() implements Recipient {}

        /** One of the caller's processes. */
        record Pid(int pid) implements Recipient {}
    }

    /**
     * What a caller asks for.
     *
     * @param patience how long to wait, or empty for as long as it takes
     */
    record Spec(int count, GpuFilter filter, Optional<ComputeMode> mode, Optional<Duration> patience, Tenure tenure) {}

    /** Takes GPUs from the caller's pool. If the caller has to wait, it is told for what. */
    CompletableFuture<Lease> take(Recipient holder, Spec spec);

    /** Waits until no other task of the caller's job has the job's whole share. The ranks of one launch do not wait. */
    CompletableFuture<Void> awaitTurn(Lease share, Spec spec);

    /** Whether the caller runs beneath a {@code gpulease run}, whose GPUs are then its pool. */
    CompletableFuture<Boolean> isBeneathRun();

    /** The leases that the caller's nearest lease-holding ancestor holds, or that the given process of theirs does. */
    CompletableFuture<List<Lease>> heldBy(OptionalInt pid);

    /** Every lease that belongs to one of the caller's processes. */
    CompletableFuture<List<Lease>> own();

    /** Ends one of {@link #own}. */
    CompletableFuture<Void> release(Lease lease);

    /** Changes the mode of one of {@link #own}, and fails if the GPUs did not follow. */
    CompletableFuture<Void> changeMode(Lease lease, ComputeMode mode);

    CompletableFuture<NodeStatus> status();
}
