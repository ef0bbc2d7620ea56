package org.gpulease.lease;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.TreeSet;
import java.util.function.Predicate;

/** One pool's waiters, in order of arrival. A long line has few sorts of waiter, and a walk costs only that many steps. */
final class PoolQueue {
    static final Comparator<Request> ORDER =
            Comparator.comparing(Request::arrival).thenComparing(Request::id);

    /** All that decides whether a waiter can be served, and who gives way to it. */
    private record Sort(GpuFilter filter, int count, String user, int quota, boolean inJob) {
        static Sort of(Request waiter) {
            return new Sort(
                    waiter.filter(),
                    waiter.count(),
                    waiter.user(),
                    waiter.quota(),
                    waiter.job().isPresent());
        }
    }

    private final NavigableSet<Request> all = new TreeSet<>(ORDER);
    private final Map<Sort, NavigableSet<Request>> bySort = new HashMap<>();

    void add(Request waiter) {
        all.add(waiter);
        if (!waiter.isStopped()) {
            bySort.computeIfAbsent(Sort.of(waiter), sort -> new TreeSet<>(ORDER))
                    .add(waiter);
        }
    }

    void remove(Request waiter) {
        all.remove(waiter);
        bySort.computeIfPresent(
                Sort.of(waiter), (sort, alike) -> alike.remove(waiter) && alike.isEmpty() ? null : alike);
    }

    /** A live view. */
    NavigableSet<Request> all() {
        return all;
    }

    /** Shows the visitor those that are not stopped, in order. When it says no to one, it sees no more of that sort. */
    void walk(Predicate<Request> visitor) {
        var heads = new PriorityQueue<Request>(ORDER);
        bySort.values().forEach(alike -> heads.add(alike.first()));
        while (!heads.isEmpty()) {
            Request waiter = heads.remove();
            Request next = visitor.test(waiter)
                    ? requireNonNull(bySort.get(Sort.of(waiter))).higher(waiter)
                    : null;
            if (next != null) {
                heads.add(next);
            }
        }
    }
}
