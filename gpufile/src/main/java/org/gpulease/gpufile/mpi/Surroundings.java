package org.gpulease.gpufile.mpi;

import static java.util.stream.Collectors.toSet;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.gpufile.GpuFile;
import org.gpulease.gpufile.ThisHost;
import org.gpulease.gpufile.ThisJob;
import org.gpulease.gpufile.Usage;

/** Where gpu-mpirun was called: in a job, under a lease, or neither. */
final class Surroundings {
    private static final Pattern DEVICE = Pattern.compile("[0-9]+|(GPU|MIG)-[0-9A-Fa-f-]+");

    private final Map<String, String> environment;
    private final Gpulease gpulease;

    Surroundings(Map<String, String> environment, Gpulease gpulease) {
        this.environment = environment;
        this.gpulease = gpulease;
    }

    Optional<String> job() {
        return ThisJob.id(environment);
    }

    /** @param wanted how many GPUs to lease if the caller has none and is not in a job */
    Gpus gpus(int wanted, boolean dryRun) {
        Optional<Path> file = variable("PBS_GPUFILE").map(Path::of);
        // Torque sets the variable in every job, whether or not there is a file.
        boolean jobLacksFile =
                job().isPresent() && file.filter(Files::notExists).isPresent();
        if (file.isPresent() && !jobLacksFile) {
            return narrowed(Gpus.Held.of(GpuFile.read(file.get())));
        }
        String host = variable("SLURMD_NODENAME").orElseGet(ThisHost::kernelName);
        if (!visible().isEmpty() && (variable("SLURM_JOB_ID").isPresent() || holdsVisible(gpulease.status(), job()))) {
            return new Gpus.Held(Map.of(host, visible()));
        } else if (!jobLacksFile) {
            int installed = wanted == 1 ? 1 : gpulease.status().inService();
            return new Gpus.Wanted(host, Math.max(1, Math.min(wanted, installed)));
        } else if (dryRun) {
            throw new Refusal(
                    Usage.FAILED, "this job has no GPUs yet, and --dry-run leases none; run gpu-free before it");
        }
        gpulease.leaseForJob();
        return Gpus.Held.of(GpuFile.read(file.get()));
    }

    /** A task that was given GPUs of this host's share, as by {@code gpulease run}, must keep to them. */
    private Gpus narrowed(Gpus.Held job) {
        Set<String> hosts = job.byHost().keySet();
        // Only a job's first host has the file.
        String host = Stream.concat(
                        ThisHost.find(ThisHost.names(ThisHost.kernelName(), environment), hosts).stream(),
                        hosts.stream())
                .findFirst()
                .orElseThrow();
        List<String> share = job.byHost().getOrDefault(host, List.of());
        List<String> visible = visible();
        boolean isPart = !visible.isEmpty()
                && ((visible.size() < share.size() && share.containsAll(visible))
                        || gpulease.statusIfUp()
                                .filter(status -> holdsVisible(status, Optional.empty()))
                                .isPresent());
        return isPart ? new Gpus.Held(Map.of(host, visible)) : job;
    }

    private List<String> visible() {
        List<String> devices = Stream.of(
                        variable("CUDA_VISIBLE_DEVICES").orElse("").split(",", -1))
                .map(String::strip)
                .distinct()
                .toList();
        return devices.stream().allMatch(DEVICE.asMatchPredicate()) ? devices : List.of();
    }

    /** A value that merely comes from someone's profile is no lease. */
    private boolean holdsVisible(Status status, Optional<String> job) {
        Set<String> ancestors = Stream.iterate(
                        ProcessHandle.current().parent(),
                        Optional::isPresent,
                        process -> process.flatMap(ProcessHandle::parent))
                .map(process -> Long.toString(process.orElseThrow().pid()))
                .collect(toSet());
        return visible().stream().allMatch(device -> status.isLeasedTo(device, ancestors, job));
    }

    private Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }
}
