package org.gpulease.slurm.hooks;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import org.gpulease.api.Adoption;
import org.gpulease.api.Job;
import org.gpulease.api.JobVariables;
import org.gpulease.api.Jobs.Fencing;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.job.JobRun.HostSlots;
import org.gpulease.slurm.site.JobDetails;
import org.gpulease.slurm.site.NodeGres;
import org.gpulease.slurm.site.SlurmConf;

/** Slurm's configuration of this node, laid over the GPUs that the driver has. */
record SlurmGpus(String node, NodeGres gres, boolean constrainsDevices, List<Gpu> installed) {
    static SlurmGpus of(String node, Optional<SlurmConf> conf, List<Gpu> installed) {
        return new SlurmGpus(
                node,
                conf.flatMap(SlurmConf::gres).orElseGet(() -> NodeGres.assumed(installed.size())),
                conf.filter(SlurmConf::constrainsDevices).isPresent(),
                installed);
    }

    boolean isSupported() {
        return gres.unsupported(installed).isEmpty();
    }

    /** The GPUs with these numbers of Slurm's, if the driver has them all. */
    Optional<List<Gpu>> gpus(List<Integer> numbers) {
        List<Optional<Gpu>> known = gres.inSlurmsOrder(installed);
        List<Gpu> found = numbers.stream()
                .filter(number -> number < known.size())
                .flatMap(number -> known.get(number).stream())
                .toList();
        return found.size() == numbers.size() ? Optional.of(found) : Optional.empty();
    }

    /** @param whole whether the details have the other nodes' GPUs */
    Adoption adoption(String id, JobDetails details, boolean whole, List<Gpu> gpus, Fencing fencing, Path runDir) {
        List<HostSlots> hosts = new ArrayList<>();
        Map<String, List<Integer>> elsewhere = new HashMap<>();
        details.parts().forEach((name, part) -> {
            hosts.add(new HostSlots(name, part.cpus()));
            if (whole && !name.equals(node)) {
                elsewhere.put(name, part.gpus());
            }
        });
        var job = new Job(
                SlurmConf.SYSTEM,
                id,
                details.name(),
                details.user(),
                hosts,
                node,
                JobVariables.gpuFile(runDir, id),
                Job.NO_FILE);
        // The other nodes' files have Slurm's numbers for these GPUs or, if they are fenced after all, numbers from 0.
        boolean needsUuids = constrainsDevices
                || (hosts.size() > 1 && (fencing == Fencing.UNKNOWN || !gres.numbersAsNvml(installed)));
        Adoption.Fence kind = constrainsDevices ? Adoption.Fence.SCHEDULERS : Adoption.Fence.OURS;
        return new Adoption(
                job,
                gpus,
                elsewhere,
                needsUuids,
                OptionalInt.empty(),
                fencing == Fencing.EVERYWHERE ? kind : Adoption.Fence.NONE);
    }

    /** The lines that let the TaskProlog turn Slurm's numbers into CUDA's, with or without a daemon. */
    List<String> forTaskProlog() {
        if (!isSupported()) {
            return List.of();
        } else if (constrainsDevices) {
            return List.of("CONSTRAINED=1");
        }
        return List.of("INDICES=" + each(gpu -> Integer.toString(gpu.index())), "UUIDS=" + each(Gpu::uuid));
    }

    private String each(Function<Gpu, String> value) {
        return gres.inSlurmsOrder(installed).stream()
                .map(gpu -> gpu.map(value).orElse("-1"))
                .collect(joining(","));
    }
}
