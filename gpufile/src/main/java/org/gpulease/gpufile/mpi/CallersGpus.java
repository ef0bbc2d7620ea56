package org.gpulease.gpufile.mpi;

import static java.util.stream.Collectors.toSet;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.gpulease.gpufile.Alphabet;
import org.gpulease.gpufile.GpuFile;
import org.gpulease.gpufile.GpuFileException;
import org.gpulease.gpufile.ThisHost;
import org.gpulease.gpufile.ThisJob;

/** Where gpu-mpirun was called: in a job, under a lease, or neither. */
record CallersGpus(Map<String, String> environment, DaemonCommands gpulease) {

    /** @param wanted how many GPUs to lease if the caller has none and is not in a job */
    LaunchGpus gpus(int wanted, boolean dryRun) {
        Optional<String> job = ThisJob.id(environment);
        Path file = Path.of(variable("PBS_GPUFILE"));
        boolean namesFile = !variable("PBS_GPUFILE").isEmpty();
        // Torque sets the variable in every job, whether or not there is a file.
        boolean jobLacksFile = job.isPresent() && namesFile && Files.notExists(file);
        if (namesFile && !jobLacksFile) {
            return narrowed(LaunchGpus.Held.of(GpuFile.read(file)));
        }
        if (jobLacksFile && !List.of("", "1").contains(variable("SLURM_JOB_NUM_NODES"))) {
            throw new GpuFileException("the GPUs of this job's other nodes are not known, since " + file
                    + " is missing; ask the admin to start gpuleased here");
        }
        String host = variable("SLURMD_NODENAME").isEmpty() ? ThisHost.kernelName() : variable("SLURMD_NODENAME");
        if (!visible().isEmpty() && (!variable("SLURM_JOB_ID").isEmpty() || holdsVisible(gpulease.status(), job))) {
            return new LaunchGpus.Held(Map.of(host, visible()));
        } else if (!jobLacksFile) {
            int installed = wanted == 1 ? 1 : gpulease.status().inService();
            return new LaunchGpus.Wanted(host, Math.max(1, Math.min(wanted, installed)));
        } else if (dryRun) {
            throw new GpuFileException("this job has no GPUs yet, and --dry-run leases none; run gpu-free before it");
        }
        gpulease.leaseForJob();
        return LaunchGpus.Held.of(GpuFile.read(file));
    }

    /** A task that was given GPUs of this host's share, as by {@code gpulease run}, must keep to them. */
    private LaunchGpus narrowed(LaunchGpus.Held job) {
        Set<String> hosts = job.byHost().keySet();
        // Only a job's first host has the file.
        List<String> found = ThisHost.find(ThisHost.names(ThisHost.kernelName(), environment), hosts);
        String host = (found.isEmpty() ? hosts : found).iterator().next();
        List<String> share = job.byHost().getOrDefault(host, List.of());
        List<String> visible = visible();
        if (visible.isEmpty() || (hosts.size() == 1 && visible.equals(share))) {
            return job;
        }
        boolean isPart = (visible.size() < share.size() && share.containsAll(visible)) || hasOwnLease();
        return isPart ? new LaunchGpus.Held(Map.of(host, visible)) : job;
    }

    /** No, if the daemon is down: a job must run all the same. */
    private boolean hasOwnLease() {
        Optional<StatusJson> status = StatusJson.parseIfProcessesLease(AskedAhead.STATUS.answer());
        return status.isPresent() && holdsVisible(status.get(), Optional.empty());
    }

    /** None, unless every item of CUDA_VISIBLE_DEVICES names a GPU. */
    private List<String> visible() {
        Set<String> devices = new LinkedHashSet<>();
        for (String item : variable("CUDA_VISIBLE_DEVICES").split(",", -1)) {
            String device = item.strip();
            if (!(ThisJob.isUuid(device)
                    ? Alphabet.UUID.spells(device.substring(4))
                    : Alphabet.DIGITS.spells(device))) {
                return List.of();
            }
            devices.add(device);
        }
        return List.copyOf(devices);
    }

    /** A value that merely comes from someone's profile is no lease. */
    private boolean holdsVisible(StatusJson status, Optional<String> job) {
        Set<String> ancestors = Stream.iterate(
                        ProcessHandle.current().parent(),
                        Optional::isPresent,
                        process -> process.flatMap(ProcessHandle::parent))
                .map(process -> Long.toString(process.orElseThrow().pid()))
                .collect(toSet());
        return visible().stream().allMatch(device -> status.isLeasedTo(device, ancestors, job));
    }

    private String variable(String name) {
        return environment.getOrDefault(name, "");
    }
}
