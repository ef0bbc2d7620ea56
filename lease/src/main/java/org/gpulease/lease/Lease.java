package org.gpulease.lease;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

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
        Instant since,
        Tenure tenure) {
    /** The user of a lease whose file could not be read. */
    public static final String UNKNOWN_USER = "?";

    public Lease {
        gpus = List.copyOf(gpus);
        if (gpus.isEmpty()) {
            throw new IllegalArgumentException("lease " + id + " has no GPU");
        }
    }

    /** For a job that is found already running on these GPUs. */
    public static Lease ofJob(Owner.Job job, String user, List<Gpu> gpus, Optional<ComputeMode> mode, Instant since) {
        return new Lease(job.leaseId(), user, job, gpus, Optional.empty(), mode, since, Tenure.PLAIN);
    }

    /** The statuses of its own GPUs. */
    public List<GpuStatus> among(List<GpuStatus> statuses) {
        return statuses.stream().filter(status -> holds(status.gpu().uuid())).toList();
    }

    public boolean holds(String uuid) {
        for (Gpu gpu : gpus) {
            if (gpu.uuid().equals(uuid)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a CUDA_VISIBLE_DEVICES value names some of these GPUs and no others, as the owner numbers them. */
    public boolean isNamedBy(String value) {
        return Stream.of(value.split(",", -1))
                .map(String::strip)
                .allMatch(entry -> gpus.stream().anyMatch(gpu -> isNamed(gpu, entry)));
    }

    private boolean isNamed(Gpu gpu, String name) {
        List<String> fence =
                owner instanceof Owner.Program program ? program.custody().fence() : List.of();
        int number = fence.indexOf(gpu.uuid());
        return number < 0
                ? gpu.isNamed(name)
                : name.equalsIgnoreCase(gpu.uuid()) || name.equals(Integer.toString(number));
    }

    public Lease withOwner(Owner next) {
        return new Lease(id, user, next, gpus, pool, mode, since, tenure);
    }

    public Lease withMode(ComputeMode next) {
        return new Lease(id, user, owner, gpus, pool, Optional.of(next), since, tenure);
    }

    /** With the GPU as the driver now describes it, where the lease knew it by its UUID or only by its index. */
    Lease withDescribed(Gpu gpu) {
        List<Gpu> described = gpus.stream()
                .map(held -> held.uuid().equals(gpu.uuid()) || held.equals(Gpu.unopened(gpu.index())) ? gpu : held)
                .toList();
        return new Lease(id, user, owner, described, pool, mode, since, tenure);
    }

    Lease withPool(Optional<String> next) {
        return new Lease(id, user, owner, gpus, next, mode, since, tenure);
    }

    /** As it stands once its pool has ended: in that one's pool and mode, and bound by its time limit. */
    Lease inPlaceOf(Lease outer) {
        Optional<Duration> limit = Stream.concat(
                        tenure.timeLimit().stream(),
                        outer.tenure.timeLimit().map(span -> span.minus(Duration.between(outer.since, since))).stream())
                .map(span -> span.isNegative() ? Duration.ZERO : span)
                .min(Duration::compareTo);
        return new Lease(
                id, user, owner, gpus, outer.pool, mode.or(outer::mode), since, new Tenure(tenure.shared(), limit));
    }
}
