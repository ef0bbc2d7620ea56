package org.gpulease.server.jobs;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpulease.api.Leases;
import org.gpulease.lease.Capability;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.GpuFilter;

/**
 * How a job wants its GPUs, the same for all of its hosts.
 *
 * @param sharers the mother superior, and the other hosts that have a share
 * @param starting whether a prologue asks, rather than a running job
 * @param keepsPlace whether the job waits
 * @param fenced whether the job is in a cgroup that hides other GPUs from it
 * @param sinceMillis the job's place in every host's queue
 * @param mode "" for each host's setting
 */
public record Terms(
        List<String> sharers,
        boolean starting,
        boolean keepsPlace,
        boolean fenced,
        long sinceMillis,
        String mode,
        String model,
        long minMemoryBytes,
        int minMajor,
        int minMinor) {

    /** For a prologue, and for orders that take no GPUs. */
    static Terms plain(List<String> sharers, Optional<ComputeMode> mode, boolean fenced) {
        return new Terms(sharers, true, false, fenced, Long.MAX_VALUE, name(mode), "", 0, 0, 0);
    }

    static Terms ofRunningJob(List<String> sharers, Leases.Wish wish, Instant since, boolean keepsPlace) {
        GpuFilter filter = wish.filter();
        Capability least = filter.minCapability();
        return new Terms(
                sharers,
                false,
                keepsPlace,
                false,
                since.toEpochMilli(),
                name(wish.mode()),
                filter.model(),
                filter.minMemoryBytes(),
                least.major(),
                least.minor());
    }

    Terms checked() {
        return new Terms(
                List.copyOf(sharers),
                starting,
                keepsPlace,
                fenced,
                sinceMillis,
                name(computeMode()),
                requireNonNull(model),
                minMemoryBytes,
                minMajor,
                minMinor);
    }

    private static String name(Optional<ComputeMode> mode) {
        return mode.map(ComputeMode::toString).orElse("");
    }

    Optional<ComputeMode> computeMode() {
        return mode.isEmpty() ? Optional.empty() : Optional.of(ComputeMode.named(mode));
    }

    GpuFilter filter(List<Integer> indices) {
        return new GpuFilter(model, minMemoryBytes, new Capability(minMajor, minMinor), Set.copyOf(indices));
    }
}
