package org.gpulease.lease;

import java.util.List;
import java.util.Optional;

/**
 * What stands between a request and its GPUs.
 *
 * @param pool all the GPUs of its pool
 * @param ahead how many requests wait before it
 * @param first the first of those
 * @param overQuota whether its user must first give some GPUs back
 */
public record Obstacles(Request request, List<GpuStatus> pool, int ahead, Optional<Request> first, boolean overQuota) {
    public Obstacles {
        pool = List.copyOf(pool);
    }

    /** The pool's GPUs that the request would take. */
    public List<GpuStatus> suitable() {
        List<Gpu> candidates = Placement.candidates(request, GpuStatus.gpus(pool));
        return pool.stream().filter(status -> candidates.contains(status.gpu())).toList();
    }

    /** Whether some GPUs are of the kind asked for, and unsuitable only by the rule for MIG instances. */
    public boolean isLimitedByMig() {
        return pool.stream()
                        .map(GpuStatus::gpu)
                        .filter(request.filter()::matches)
                        .count()
                > suitable().size();
    }
}
