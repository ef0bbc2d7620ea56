package org.gpulease.lease;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The GPUs of a pool that are still to be had as one goes down its queue. A waiter that cannot be served keeps those
 * that it could use from everyone behind it, so a large request is never overtaken, nor an exclusive one starved by
 * shared ones.
 */
final class Availability {

    private final List<Gpu> inService = new ArrayList<>();

    /** How many shared leases each has. Only one with none is open to an exclusive request. */
    private final Map<Gpu, Integer> loads = new LinkedHashMap<>();

    /** Opens the GPUs that pass the test as if they were free. */
    Availability(List<GpuStatus> pool, Predicate<GpuStatus> isOpen) {
        for (GpuStatus status : pool) {
            if (status.inService()) {
                inService.add(status.gpu());
            }
            if (isOpen.test(status)) {
                loads.put(status.gpu(), 0);
            }
        }
    }

    static Availability ofFree(List<GpuStatus> pool) {
        var available = new Availability(pool, status -> status.state() == GpuStatus.State.FREE);
        for (GpuStatus status : pool) {
            if (status.inService() && status.isShared()) {
                available.loads.put(status.gpu(), status.leases().size());
            }
        }
        return available;
    }

    boolean isEmpty() {
        return loads.isEmpty();
    }

    /** Those that have no lease. */
    List<Gpu> gpus() {
        return loads.entrySet().stream()
                .filter(load -> load.getValue() == 0)
                .map(Map.Entry::getKey)
                .toList();
    }

    boolean canServe(Request request) {
        return enough(request.tenure().shared() ? loads.keySet() : gpus(), request);
    }

    /** Whether the pool could serve the request if nobody used it. */
    boolean couldEverServe(Request request) {
        return enough(inService, request);
    }

    /** For a request that it {@link #canServe}. */
    List<Gpu> take(Request request, Topology topology) {
        if (request.tenure().shared()) {
            List<Gpu> gpus = Placement.leastLoaded(request, loads).orElseThrow();
            gpus.forEach(gpu -> loads.merge(gpu, 1, Integer::sum));
            return gpus;
        }
        List<Gpu> gpus = Placement.choose(request, List.of(), gpus(), topology).orElseThrow();
        gpus.forEach(loads::remove);
        return gpus;
    }

    /** A waiter whose GPUs have since failed keeps nothing: it may wait for days. */
    void keepFor(Request waiter) {
        List<Gpu> usable = Placement.candidates(waiter, inService);
        if (usable.size() >= waiter.count()) {
            usable.forEach(loads::remove);
        }
    }

    private static boolean enough(Collection<Gpu> gpus, Request request) {
        return Placement.candidates(request, gpus).size() >= request.count();
    }
}
