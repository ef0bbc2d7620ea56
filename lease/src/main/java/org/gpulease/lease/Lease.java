package org.gpulease.lease;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * GPUs held for an owner.
 *
 * @param id the id of the request that made it
 * @param pool the lease that these GPUs were taken from, or empty for the node
 * @param mode empty to keep the pool's mode or, on the node, the GPUs' own
 */
public record Lease(
        String id,
        String user,
        Owner owner,
        List<Gpu> gpus,
        Optional<String> pool,
        Optional<ComputeMode> mode,
        Instant since) {
    public Lease {
        gpus = List.copyOf(gpus);
        if (gpus.isEmpty()) {
            throw new IllegalArgumentException("lease " + id + " has no GPU");
        }
    }

    public boolean holds(String uuid) {
        return gpus.stream().anyMatch(gpu -> gpu.uuid().equals(uuid));
    }

    public Lease withOwner(Owner next) {
        return new Lease(id, user, next, gpus, pool, mode, since);
    }

    public Lease withMode(ComputeMode next) {
        return new Lease(id, user, owner, gpus, pool, Optional.of(next), since);
    }

    Lease withPool(Optional<String> next) {
        return new Lease(id, user, owner, gpus, next, mode, since);
    }
}
