package org.gpulease.lease;

import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.function.Predicate;

/** What a request could have, and what is in its way. Asking changes nothing. */
record Prospects(Allocations allocations, WaitQueue queue) {

    List<Gpu> openToStartingJobs() {
        return open(Optional.empty(), waiter -> waiter.job().isPresent()).gpus();
    }

    List<Gpu> openTo(Request request) {
        return request.manner() == Request.Manner.STARTING_JOB
                ? openToStartingJobs()
                : open(request.pool(), aheadOf(request)).gpus();
    }

    /** Whether the queue would serve this waiter at once. */
    boolean canServeNow(Request waiter) {
        return !isOverQuota(waiter) && open(waiter.pool(), aheadOf(waiter)).canServe(waiter);
    }

    private static Predicate<Request> aheadOf(Request request) {
        return waiter -> PoolQueue.ORDER.compare(waiter, request) < 0;
    }

    private Availability open(Optional<String> pool, Predicate<Request> givesWayTo) {
        Availability available = Availability.ofFree(allocations.view(pool));
        var quotas = new Quotas(allocations.leases());
        queue.line(pool).walk(waiter -> {
            if (givesWayTo.test(waiter) && quotas.allows(waiter)) {
                available.keepFor(waiter);
            }
            return false;
        });
        return available;
    }

    Obstacles obstaclesTo(Request request) {
        NavigableSet<Request> ahead = queue.ahead(request);
        Optional<Request> first = ahead.isEmpty() ? Optional.empty() : Optional.of(ahead.first());
        return new Obstacles(request, allocations.view(request.pool()), ahead.size(), first, isOverQuota(request));
    }

    boolean isOverQuota(Request request) {
        return !new Quotas(allocations.leases()).allows(request);
    }
}
