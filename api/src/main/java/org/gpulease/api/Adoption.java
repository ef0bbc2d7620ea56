package org.gpulease.api;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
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
        Job job, List<Gpu> gpus, Map<String, List<Integer>> elsewhere, boolean needsUuids, OptionalInt supervisor) {
    public Adoption {
        gpus = gpus.stream().sorted(Comparator.comparingInt(Gpu::index)).toList();
        elsewhere = Map.copyOf(elsewhere);
    }

    public Adoption(Job job, List<Gpu> gpus, Map<String, List<Integer>> elsewhere, boolean needsUuids) {
        this(job, gpus, elsewhere, needsUuids, OptionalInt.empty());
    }

    public List<Integer> indices() {
        return gpus.stream().map(Gpu::index).toList();
    }

    public Map<String, List<Integer>> indicesByHost() {
        Map<String, List<Integer>> all = new HashMap<>(elsewhere);
        all.put(job.motherSuperior(), indices());
        return all;
    }
}
