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
        /** Set aside by the admin, and without a lease. */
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
        } else if (working.drain().isPresent() || working.mode() == ComputeMode.PROHIBITED) {
            return State.DRAINED;
        }
        return working.inUse() ? State.BUSY : State.FREE;
    }

    /** Whether it can come free without an admin's help. */
    public boolean inService() {
        return reading instanceof Reading.Working working && working.drain().isEmpty() && state() != State.DRAINED;
    }

    /** Whether it has leases, and all of them are shared. */
    public boolean isShared() {
        return !leases.isEmpty()
                && leases.stream().allMatch(lease -> lease.tenure().shared());
    }

    public Optional<String> userOf(int pid) {
        return reading instanceof Reading.Working working
                ? Optional.ofNullable(working.users().get(pid))
                : Optional.empty();
    }

    /** The processes on a leased GPU whose user holds no lease on it. */
    public List<Integer> intruders() {
        List<String> holders = leases.stream().map(Lease::user).toList();
        return holders.isEmpty() || holders.contains(Lease.UNKNOWN_USER)
                ? List.of()
                : processes().stream()
                        .filter(pid -> userOf(pid)
                                .filter(user -> !holders.contains(user))
                                .isPresent())
                        .toList();
    }

    public List<Integer> processes() {
        return reading instanceof Reading.Working working ? working.processes() : List.of();
    }

    public Activity activity() {
        return reading.activity();
    }

    public Optional<ComputeMode> mode() {
        return reading instanceof Reading.Working working ? Optional.of(working.mode()) : Optional.empty();
    }

    public static List<Gpu> gpus(List<GpuStatus> statuses) {
        return statuses.stream().map(GpuStatus::gpu).toList();
    }
}
