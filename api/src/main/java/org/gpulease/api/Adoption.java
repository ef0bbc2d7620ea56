package org.gpulease.api;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.gpulease.lease.Gpu;

/**
 * This host's part in a job whose hooks run on each of its hosts. The job's mother superior is this host.
 *
 * @param gpus those that the scheduler chose here, in index order
 * @param elsewhere the indices on the job's other hosts, as far as they are known
 * @param needsUuids whether the indices in $PBS_GPUFILE may not be CUDA's numbers for these GPUs
 * @param supervisor the pid of its hooks' parent, where the system {@link BatchSystem#hasSupervisors}
 */
public record Adoption(
        Job job,
        List<Gpu> gpus,
        Map<String, List<Integer>> elsewhere,
        boolean needsUuids,
        OptionalInt supervisor,
        Fence fence) {
    /** What keeps the job from other GPUs. Behind either kind of fence its GPUs are numbered from 0. */
    public enum Fence {
        NONE,
        /** Ours, if this host can fence. The hooks must then put each task in it. */
        OURS,
        /** The scheduler's own device cgroup. */
        SCHEDULERS
    }

    public Adoption {
        gpus = gpus.stream().sorted(Comparator.comparingInt(Gpu::index)).toList();
        elsewhere = Map.copyOf(elsewhere);
    }

    public Adoption(Job job, List<Gpu> gpus, Map<String, List<Integer>> elsewhere, boolean needsUuids) {
        this(job, gpus, elsewhere, needsUuids, OptionalInt.empty(), Fence.NONE);
    }

    public List<Integer> indices() {
        return gpus.stream().map(Gpu::index).toList();
    }

    public Map<String, List<Integer>> indicesByHost() {
        Map<String, List<Integer>> all = new HashMap<>(elsewhere);
        all.put(job.motherSuperior(), indices());
        return all;
    }

    /** Like {@link #indicesByHost}, as a fenced job sees them. */
    public Map<String, List<Integer>> numbersByHost() {
        Map<String, List<Integer>> all = indicesByHost();
        all.replaceAll((host, share) -> IntStream.range(0, share.size()).boxed().toList());
        return all;
    }
}
