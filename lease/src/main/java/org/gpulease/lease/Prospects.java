package org.gpulease.lease;

import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.function.Predicate;

/** What a request could have, and what is in its way. Asking changes nothing. */
final class Prospects {
    private final Books books;
    private final WaitQueue queue;

    Prospects(Books books, WaitQueue queue) {
        this.books = books;
        this.queue = queue;
    }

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
        return waiter -> Line.ORDER.compare(waiter, request) < 0;
    }

    private Opening open(Optional<String> pool, Predicate<Request> givesWayTo) {
        Opening opening = Opening.ofFree(books.view(pool));
        var quotas = new Quotas(books.leases());
        queue.line(pool).walk(waiter -> {
            if (givesWayTo.test(waiter) && quotas.allows(waiter)) {
                opening.keepFor(waiter);
            }
            return false;
        });
        return opening;
    }

    Obstacles obstaclesTo(Request request) {
        NavigableSet<Request> ahead = queue.ahead(request);
        Optional<Request> first = ahead.isEmpty() ? Optional.empty() : Optional.of(ahead.first());
        return new Obstacles(request, books.view(request.pool()), ahead.size(), first, isOverQuota(request));
    }

    boolean isOverQuota(Request request) {
        return !new Quotas(books.leases()).allows(request);
    }
}
