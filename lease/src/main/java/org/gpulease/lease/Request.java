package org.gpulease.lease;

import java.time.Instant;
import java.util.Optional;
import java.util.Set;

/**
 * A request for GPUs. Asking twice with one id is harmless.
 *
 * @param pool the lease to take them from, or empty for the node
 * @param job the running job that the caller is in, to which prologues give way
 * @param arrival the request's place in the queue
 * @param quota the most GPUs that its user's processes may hold from the node
 * @param cpus the processors that the caller may run on
 */
public record Request(
        String id,
        String user,
        Owner owner,
        int count,
        GpuFilter filter,
        Optional<ComputeMode> mode,
        Optional<String> pool,
        Optional<String> job,
        Manner manner,
        Instant arrival,
        Tenure tenure,
        int quota,
        Set<Integer> cpus) {
    public static final int NO_QUOTA = Integer.MAX_VALUE;

    /** How a request stands to the queue. */
    public enum Manner {
        /** Takes its turn. */
        WAIT,
        /** Waits, but its process is stopped, as by Ctrl-Z. It is passed over, and keeps its place. */
        STOPPED,
        /** Takes its turn only if that is now. */
        NO_WAIT,
        /** A prologue's: does not wait, and passes all waiters but running jobs. */
        STARTING_JOB,
        /** Keeps a place, and is never granted: its job waits for several hosts at once. */
        KEEP_PLACE
    }

    public Request {
        if (count < 1) {
            throw new IllegalArgumentException("ask for at least 1 GPU, not " + count);
        }
    }

    public boolean isStopped() {
        return manner == Manner.STOPPED;
    }

    public Request keepingPlace(String placeId) {
        return new Request(
                placeId, user, owner, count, filter, mode, pool, job, Manner.KEEP_PLACE, arrival, tenure, quota, cpus);
    }

    Request withManner(Manner next) {
        return new Request(id, user, owner, count, filter, mode, pool, job, next, arrival, tenure, quota, cpus);
    }
}
