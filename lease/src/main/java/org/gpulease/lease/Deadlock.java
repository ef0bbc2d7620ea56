package org.gpulease.lease;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Finds waiters that hold unused GPUs and will never be served, though every running program ends. */
final class Deadlock {
    private Deadlock() {}

    /** The newest such waiter in a pool's line. */
    static Optional<Request> victim(
            List<GpuStatus> pool, Collection<Request> line, Function<Request, Holdings> holdings) {
        Opening whole = without(pool, List.of());
        List<Request> unserved =
                new ArrayList<>(line.stream().filter(whole::couldEverServe).toList());
        for (int before = -1; unserved.size() != before; ) {
            before = unserved.size();
            Opening opening = without(
                    pool,
                    unserved.stream()
                            .flatMap(waiter -> holdings.apply(waiter).unused().stream())
                            .toList());
            List<Request> still = new ArrayList<>();
            for (Request waiter : unserved) {
                // One that is served gives everything back in the end, so it takes nothing from the opening.
                if (!opening.canServe(waiter)) {
                    opening.keepFor(waiter);
                    still.add(waiter);
                }
            }
            unserved = still;
        }
        return unserved.stream()
                .filter(waiter -> !holdings.apply(waiter).unused().isEmpty())
                .reduce((older, newer) -> newer);
    }

    /** All that the pool could ever give while these leases last. */
    static Opening without(List<GpuStatus> pool, List<String> leaseIds) {
        return new Opening(
                pool,
                status -> status.inService()
                        && status.leases().stream().noneMatch(lease -> leaseIds.contains(lease.id())));
    }
}
