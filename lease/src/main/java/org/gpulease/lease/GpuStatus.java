package org.gpulease.lease;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A GPU as seen from one pool.
 *
 * @param leases those that hold it within that pool, outermost first
 */
public record GpuStatus(Gpu gpu, Reading reading, List<Lease> leases) {
    public enum State {
        FREE,
        LEASED,
        /** Used without a lease. */
        BUSY,
        /** Set aside by the admin, who made its compute mode prohibited. */
        DRAINED,
        FAILED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public GpuStatus {
        leases = List.copyOf(leases);
    }

    public State state() {
        if (!(reading instanceof Reading.Working working)) {
            return State.FAILED;
        } else if (!leases.isEmpty()) {
            return State.LEASED;
        } else if (working.mode() == ComputeMode.PROHIBITED) {
            return State.DRAINED;
        }
        return working.processes().isEmpty() ? State.FREE : State.BUSY;
    }

    /** Whether it can come free without an admin's help. */
    public boolean inService() {
        State state = state();
        return state != State.FAILED && state != State.DRAINED;
    }

    public List<Integer> processes() {
        return reading instanceof Reading.Working working ? working.processes() : List.of();
    }

    public Optional<ComputeMode> mode() {
        return reading instanceof Reading.Working working ? Optional.of(working.mode()) : Optional.empty();
    }
}
