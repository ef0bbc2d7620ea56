package org.gpulease.lease;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** How many of the node's GPUs each user's processes hold. What a scheduler gave to jobs does not count. */
final class Quotas {
    private final Map<String, Integer> held = new HashMap<>();

    Quotas(Collection<Lease> leases) {
        leases.stream()
                .filter(lease -> lease.pool().isEmpty() && lease.owner() instanceof Owner.Program)
                .forEach(lease -> held.merge(lease.user(), lease.gpus().size(), Integer::sum));
    }

    boolean allows(Request request) {
        return held.getOrDefault(request.user(), 0) + (long) request.count() <= request.quota();
    }

    void charge(Request request) {
        if (request.owner() instanceof Owner.Program) {
            held.merge(request.user(), request.count(), Integer::sum);
        }
    }
}
