package org.gpulease.lease;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpulease.lease.Refusal.Reason;

/** Finds waiters that hold unused GPUs and will never be served, though every running program ends. */
record Deadlock(Allocations allocations, WaitQueue queue, Grants grants) {
    /** A waiter that must give its idle leases back, or be refused. */
    record Victim(Request waiter, Reason reason) {}

    /** One such waiter, whose refusal may free the others. */
    Optional<Victim> victim() {
        if (queue.holders().isEmpty()) {
            return Optional.empty();
        }
        List<Request> holders = queue.holders().stream()
                .filter(waiter -> !unusedBy(waiter).isEmpty())
                .toList();
        Set<Lease> unused = new HashSet<>();
        for (Request waiter : holders) {
            unusedBy(waiter).forEach(id -> grants.granted(id).ifPresent(unused::add));
            if (!new Quotas(unused).allows(waiter)) {
                return Optional.of(new Victim(waiter, Reason.OVER_QUOTA));
            }
            Availability rest = without(allocations.view(waiter.pool()), unusedBy(waiter));
            if (rest.couldEverServe(waiter) && !rest.canServe(waiter)) {
                return Optional.of(new Victim(waiter, Reason.WAITS_FOR_ITSELF));
            }
        }
        return holders.stream()
                .map(Request::pool)
                .distinct()
                .flatMap(pool ->
                        newestStuck(allocations.view(pool), queue.line(pool).all()).stream())
                .findFirst()
                .map(waiter -> new Victim(
                        waiter, waiter.manner() == Request.Manner.WAIT ? Reason.DEADLOCK : Reason.NONE_FREE));
    }

    private List<String> unusedBy(Request waiter) {
        return queue.holdingsOf(waiter).ids(Holdings.Kind.IDLE, Holdings.Kind.DOUBTFUL, Holdings.Kind.KEPT).stream()
                .filter(id -> grants.granted(id).isPresent())
                .toList();
    }

    private Optional<Request> newestStuck(List<GpuStatus> pool, Collection<Request> line) {
        Availability whole = without(pool, List.of());
        List<Request> unserved = new ArrayList<>(line.stream()
                .filter(waiter -> !waiter.isStopped() && whole.couldEverServe(waiter))
                .toList());
        for (int before = -1; unserved.size() != before; ) {
            before = unserved.size();
            Availability available = without(
                    pool,
                    unserved.stream()
                            .flatMap(waiter -> unusedBy(waiter).stream())
                            .toList());
            List<Request> still = new ArrayList<>();
            for (Request waiter : unserved) {
                // One that is served gives everything back in the end, so it takes nothing from the opening.
                if (!available.canServe(waiter)) {
                    available.keepFor(waiter);
                    still.add(waiter);
                }
            }
            unserved = still;
        }
        return unserved.stream().filter(waiter -> !unusedBy(waiter).isEmpty()).reduce((older, newer) -> newer);
    }

    /** All that the pool could ever give while these leases last. */
    static Availability without(List<GpuStatus> pool, List<String> leaseIds) {
        return new Availability(
                pool,
                status -> status.inService()
                        && status.leases().stream().noneMatch(lease -> leaseIds.contains(lease.id())));
    }
}
