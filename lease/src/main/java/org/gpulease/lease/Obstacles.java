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
        return pool.stream()
                .filter(status -> request.filter().matches(status.gpu()))
                .toList();
    }
}
