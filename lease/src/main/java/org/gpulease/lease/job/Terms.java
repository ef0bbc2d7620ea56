package org.gpulease.lease.job;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpulease.lease.Capability;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.GpuFilter;

/**
 * How a job wants its GPUs, the same for all of its hosts.
 *
 * @param sharers the first host, and the other hosts that have a share
 * @param starting whether a prologue asks, rather than a running job
 * @param keepsPlace whether the job waits
 * @param fenced whether the batch system may hide other GPUs from the job, so that the hosts' indices will not do
 * @param fromZero whether every host fences the job, and numbers its GPUs from 0. Release 0.2.0 sends none, which means no
 * @param sinceMillis the job's place in every host's queue
 * @param mode "" for each host's setting
 */
public record Terms(
        List<String> sharers,
        boolean starting,
        boolean keepsPlace,
        boolean fenced,
        boolean fromZero,
        long sinceMillis,
        String mode,
        String model,
        long minMemoryBytes,
        int minMajor,
        int minMinor) {

    public Terms {
        sharers = List.copyOf(sharers);
        mode = mode.isEmpty() ? "" : ComputeMode.named(mode).toString();
        requireNonNull(model);
    }

    /** For a prologue, and for orders that take no GPUs. */
    static Terms plain(List<String> sharers, Optional<ComputeMode> mode, boolean fenced) {
        return new Terms(sharers, true, false, fenced, false, Long.MAX_VALUE, name(mode), "", 0, 0, 0);
    }

    static Terms of(List<String> sharers, JobRequest.Take take) {
        GpuFilter filter = take.filter();
        Capability least = filter.minCapability();
        return new Terms(
                sharers,
                false,
                take.waits(),
                false,
                false,
                take.since().toEpochMilli(),
                name(take.mode()),
                filter.model(),
                filter.minMemoryBytes(),
                least.major(),
                least.minor());
    }

    Terms numberedFromZero() {
        return new Terms(
                sharers,
                starting,
                keepsPlace,
                fenced,
                true,
                sinceMillis,
                mode,
                model,
                minMemoryBytes,
                minMajor,
                minMinor);
    }

    private static String name(Optional<ComputeMode> mode) {
        return mode.map(ComputeMode::toString).orElse("");
    }

    public Optional<ComputeMode> computeMode() {
        return mode.isEmpty() ? Optional.empty() : Optional.of(ComputeMode.named(mode));
    }

    public GpuFilter filter(List<Integer> indices) {
        return new GpuFilter(model, minMemoryBytes, new Capability(minMajor, minMinor), Set.copyOf(indices));
    }
}
