package org.gpulease.lease;

import java.util.List;
import java.util.Optional;

/** What the table wants done. Effects on the store, and those on one GPU, must be carried out in order. */
public sealed interface Effect {
    /** A step of a grant, to be answered with {@link Event.StepDone} or {@link Event.StepFailed}. */
    sealed interface Step extends Effect {
        long attempt();
    }

    /** Read the GPUs afresh, and report each as {@link Event.Observed} first, and a waiter as {@link Event.Stopped}. */
    record Inspect(long attempt, List<Gpu> gpus, Request request) implements Step {}

    record Store(long attempt, Lease lease) implements Step {}

    record SetModes(long attempt, List<SetMode> modes) implements Step {}

    /**
     * Keep a GPU in a mode, having saved its own.
     *
     * @param mode empty to go back to the saved one
     */
    record SetMode(Gpu gpu, Optional<ComputeMode> mode) implements Effect {}

    /** Store a lease again. */
    record Update(Lease lease) implements Effect {}

    /**
     * Delete a stored lease.
     *
     * @param granted false if its grant was given up, so that nobody has heard of it
     */
    record Forget(Lease lease, boolean granted) implements Effect {}

    record Granted(Lease lease) implements Effect {}

    /** Sent once for a request that has to wait. */
    record Waiting(Obstacles obstacles) implements Effect {}

    record Refused(Refusal refusal) implements Effect {}
}
