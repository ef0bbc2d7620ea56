package org.gpulease.lease;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Why each waiter waits, found by going down the queue as the table does. It works on a copy, on any thread.
 *
 * @param places in the order of the requests
 * @param kept the node's free GPUs that a newcomer cannot have, since a waiter could use them
 */
public record Lineup(List<Place> places, Set<Gpu> kept) {
    public enum Hindrance {
        STOPPED,
        OVER_QUOTA,
        /** Too few of its kind are in service. */
        OUT_OF_SERVICE,
        TOO_FEW_FREE,
        /** Enough are free, but an earlier request has first call on them. */
        EARLIER_REQUEST,
        /** Nothing on this host. */
        NONE
    }

    /**
     * One waiter.
     *
     * @param number its place in its pool's queue, from 1
     * @param free how many GPUs of its kind are free in its pool
     */
    public record Place(Request request, int number, Hindrance hindrance, int free) {}

    /** One pool's queue, as far as it has been gone through. */
    private static final class Tally {
        private final Availability whole;
        private final Availability left;
        private int length;

        Tally(List<GpuStatus> pool) {
            whole = Availability.ofFree(pool);
            left = Availability.ofFree(pool);
        }

        Place add(Request waiter, Quotas quotas) {
            Hindrance hindrance = waiter.isStopped()
                    ? Hindrance.STOPPED
                    : quotas.allows(waiter) ? hindranceTo(waiter) : Hindrance.OVER_QUOTA;
            if (hindrance != Hindrance.STOPPED && hindrance != Hindrance.OVER_QUOTA) {
                left.keepFor(waiter);
            }
            int free = Placement.candidates(waiter, whole.gpus()).size();
            return new Place(waiter, ++length, hindrance, free);
        }

        private Hindrance hindranceTo(Request waiter) {
            if (!whole.couldEverServe(waiter)) {
                return Hindrance.OUT_OF_SERVICE;
            } else if (!whole.canServe(waiter)) {
                return Hindrance.TOO_FEW_FREE;
            }
            return left.canServe(waiter) ? Hindrance.NONE : Hindrance.EARLIER_REQUEST;
        }
    }

    /** From what {@link LeaseTable#gpus} and {@link LeaseTable#waiting} gave at one moment. */
    public static Lineup of(List<GpuStatus> gpus, List<Request> waiting) {
        var allocations = new Allocations();
        gpus.forEach(status -> allocations.observe(status.gpu(), status.reading()));
        gpus.forEach(status -> status.leases().forEach(allocations::put));
        var quotas = new Quotas(allocations.leases());
        var node = new Tally(gpus);
        Map<Optional<String>, Tally> tallies = new HashMap<>(Map.of(Optional.empty(), node));
        List<Place> places = new ArrayList<>();
        for (Request waiter : waiting) {
            places.add(tallies.computeIfAbsent(waiter.pool(), pool -> new Tally(allocations.view(pool)))
                    .add(waiter, quotas));
        }
        Set<Gpu> kept = new HashSet<>(node.whole.gpus());
        node.left.gpus().forEach(kept::remove);
        return new Lineup(List.copyOf(places), Set.copyOf(kept));
    }
}
