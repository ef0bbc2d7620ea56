package org.gpulease.lease;

/** A process. The start time, in clock ticks since boot, tells it from a later one with the same pid. */
public record ProcessId(int pid, long startTicks) implements Comparable<ProcessId> {
    /** Half of the smallest usual pid_max: within one tick, a larger gap means that pids wrapped round. */
    private static final int WRAP_GAP = 16_384;

    public boolean startedAfter(ProcessId other) {
        if (startTicks != other.startTicks) {
            return startTicks > other.startTicks;
        }
        return Math.abs(pid - other.pid) > WRAP_GAP ? pid < other.pid : pid > other.pid;
    }

    /** The older comes first. */
    @Override
    public int compareTo(ProcessId other) {
        return equals(other) ? 0 : startedAfter(other) ? 1 : -1;
    }

    /** Reads what {@link #toString} writes. */
    public static ProcessId parse(String text) {
        int at = text.indexOf('@');
        return new ProcessId(Integer.parseInt(text.substring(0, at)), Long.parseLong(text.substring(at + 1)));
    }

    @Override
    public String toString() {
        return pid + "@" + startTicks;
    }
}
