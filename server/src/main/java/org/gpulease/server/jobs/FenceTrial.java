package org.gpulease.server.jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.TimeUnit;
import org.gpulease.api.JobVariables;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.node.fence.DeviceFence;
import org.gpulease.node.os.OwnProcess;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out whether this host can fence, and leaves the answer in the run dir for the starters and for doctor. */
final class FenceTrial {
    private static final Logger LOG = LoggerFactory.getLogger(FenceTrial.class);
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final Settings settings;
    private final Optional<DeviceFence.Hierarchy> cgroups;
    private boolean denialHolds;
    private @Nullable String published;

    FenceTrial(Settings settings, Optional<DeviceFence.Hierarchy> cgroups) {
        this.settings = settings;
        this.cgroups = cgroups;
    }

    /**
     * Why the host cannot fence: cause and remedy. Until a denial has held, each call may start a process to try one.
     *
     * @param minors of the GPUs that the driver has shown so far
     */
    synchronized Optional<String> problem(Set<Integer> minors) {
        String problem = find(minors);
        if (!problem.equals(published)) {
            publish(problem);
        }
        return Optional.of(problem).filter(text -> !text.isEmpty());
    }

    private String find(Set<Integer> minors) {
        if (!settings.fence) {
            return "the setting fence is false; remove it, and restart gpuleased";
        } else if (settings.simulate.isPresent()) {
            return "the GPUs are simulated; run gpuleased on real ones";
        } else if (!OwnProcess.isRoot()) {
            return "gpuleased does not run as root; start it as root";
        } else if (cgroups.isEmpty()) {
            return "neither the devices cgroup nor cgroup v2 is mounted; mount one, and restart gpuleased";
        }
        SortedMap<Integer, Path> files = DeviceFence.gpuFiles();
        if (files.isEmpty() || !files.keySet().containsAll(minors)) {
            return "a GPU has no device file /dev/nvidiaN; run nvidia-smi as root, which makes them";
        }
        try {
            denialHolds = denialHolds || isDenied(files.values().iterator().next());
            return denialHolds
                    ? ""
                    : "a trial cgroup did not keep a process from a GPU; use a kernel with CONFIG_CGROUP_DEVICE or CONFIG_CGROUP_BPF";
        } catch (IOException | InterruptedException e) {
            return "a trial fence failed (" + Text.cause(e) + "); let gpuleased write to "
                    + cgroups.get().mountPoint();
        }
    }

    /** The kernel accepts some rules that it does not enforce. Asking for access, unlike opening, wakes no GPU. */
    private boolean isDenied(Path file) throws IOException, InterruptedException {
        long self = ProcessHandle.current().pid();
        DeviceFence fence = DeviceFence.beneath(
                cgroups.flatMap(tree -> tree.cgroupOf(self)).orElseThrow(() -> new IOException("it is in no cgroup")),
                "trial-" + self);
        Process probe = new ProcessBuilder("/bin/bash", "-p", "-c", "read -r; [[ ! -r $0 ]]", file.toString()).start();
        try {
            fence.allowOnly(Set.of());
            fence.enclose((int) probe.pid());
            probe.getOutputStream().close();
            return probe.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS) && probe.exitValue() == 0;
        } finally {
            probe.destroyForcibly().waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS);
            fence.removeIfEmpty();
        }
    }

    private void publish(String problem) {
        Path can = JobVariables.fenceMarker(settings.runDir);
        Path cannot = JobVariables.fenceProblem(settings.runDir);
        Path file = problem.isEmpty() ? can : cannot;
        try {
            KeptFiles.write(file, problem, () -> Files.writeString(file, problem));
            KeptFiles.delete(problem.isEmpty() ? cannot : can);
            published = problem;
        } catch (IOException e) {
            LOG.warn("cannot write {} ({}); check the run dir", file, Text.cause(e));
        }
    }
}
