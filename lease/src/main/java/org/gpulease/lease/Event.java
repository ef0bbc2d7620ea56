package org.gpulease.lease;

import java.util.List;

/** Something that happened, for {@link LeaseTable#apply}. */
public sealed interface Event {
    /** The stored leases, before any other event. */
    record Recovered(List<Lease> leases) implements Event {}

    /** The GPUs are about to be found anew, and may not be the same ones. */
    record DriverStarted() implements Event {}

    record Wired(Topology topology) implements Event {}

    /** A GPU was read, perhaps for the first time. */
    record Observed(Gpu gpu, Reading reading) implements Event {}

    record Requested(Request request, Holdings holdings) implements Event {}

    record HoldingsChanged(String requestId, Holdings holdings) implements Event {}

    /** A waiter's process was stopped, as by Ctrl-Z, or runs again. A grant that is only being inspected is undone. */
    record Stopped(String requestId, boolean stopped) implements Event {}

    /** The request's patience ran out. A grant that is under way goes on. */
    record TimedOut(String requestId) implements Event {}

    /** The lease is over, or the request is no longer wanted, however far it has come. */
    record Ended(String id) implements Event {}

    /** The step of a grant that an {@link Effect.Step} asked for is done. */
    record StepDone(long attempt) implements Event {}

    record StepFailed(long attempt, String reason) implements Event {}

    record OwnerChanged(String leaseId, Owner owner) implements Event {}

    record ModeChanged(String leaseId, ComputeMode mode) implements Event {}
}
