package org.gpulease.lease;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The GPUs of a pool that are still to be had as one goes down its queue. A waiter that cannot be served keeps those
 * that it could use from everyone behind it, so a large request is never overtaken.
 */
final class Opening {
    private final List<Gpu> inService;
    private final Set<Gpu> open = new LinkedHashSet<>();

    Opening(List<GpuStatus> pool, Predicate<GpuStatus> isOpen) {
        inService =
                pool.stream().filter(GpuStatus::inService).map(GpuStatus::gpu).toList();
        pool.stream().filter(isOpen).forEach(status -> open.add(status.gpu()));
    }

    static Opening ofFree(List<GpuStatus> pool) {
        return new Opening(pool, status -> status.state() == GpuStatus.State.FREE);
    }

    boolean isEmpty() {
        return open.isEmpty();
    }

    List<Gpu> gpus() {
        return List.copyOf(open);
    }

    boolean canServe(Request request) {
        return enough(open, request);
    }

    /** Whether the pool could serve the request if nobody used it. */
    boolean couldEverServe(Request request) {
        return enough(inService, request);
    }

    void take(Collection<Gpu> gpus) {
        gpus.forEach(open::remove);
    }

    /** A waiter whose GPUs have since failed keeps nothing: it may wait for days. */
    void keepFor(Request waiter) {
        if (couldEverServe(waiter)) {
            open.removeIf(waiter.filter()::matches);
        }
    }

    private static boolean enough(Collection<Gpu> gpus, Request request) {
        return gpus.stream().filter(request.filter()::matches).count() >= request.count();
    }
}
