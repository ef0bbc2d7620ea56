package org.gpulease.torque.setup;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.api.EarlierJob;
import org.gpulease.api.PublicFile;
import org.gpulease.batch.Disk;
import org.gpulease.batch.RunningProgram;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;

/** Finds the jobs that are running here, and which GPUs they have, and marks them to be left alone.
 *
 * @param byMinor whether Torque's numbers for GPUs are device minors
 */
record JobsBeforeSetup(Path momPriv, Path runDir, List<String> hostNames, boolean byMinor) {

    /** Enough of a cookie to tell runs apart, and too little to act in the job's name. */
    private static final int COOKIE_SHOWN = 8;

    /** Those that are not yet marked, and that no daemon knows. */
    List<EarlierJob> unmarked(Map<Gpu, Reading> gpus) throws IOException {
        List<EarlierJob> jobs = new ArrayList<>();
        for (Path file : Disk.list(momPriv.resolve("jobs"))) {
            Optional<SavedJob> saved =
                    file.toString().endsWith(".JB") ? SavedJob.parse(Disk.read(file)) : Optional.empty();
            saved.filter(job -> !isKnown(job.id())).ifPresent(job -> {
                String run = job.cookie()
                        .map(whole -> whole.substring(0, COOKIE_SHOWN))
                        .orElse(EarlierJob.ANY_RUN);
                jobs.add(new EarlierJob(job.id(), job.user(), run, gpusOf(job, gpus), file));
            });
        }
        return jobs;
    }

    private boolean isKnown(String id) {
        Path marker = EarlierJob.file(runDir, id);
        return Files.exists(marker) || Files.exists(marker.resolveSibling(id + ".json"));
    }

    /** Those that Torque gave it, and those that it is using: it may pause between two programs. */
    private List<Integer> gpusOf(SavedJob job, Map<Gpu, Reading> gpus) {
        List<Integer> given = job.gpusOn(hostNames);
        return gpus.entrySet().stream()
                .filter(gpu -> given.contains(
                                byMinor ? gpu.getKey().minor() : gpu.getKey().index())
                        || (gpu.getValue() instanceof Reading.Working working
                                && working.processes().stream().anyMatch(pid -> isOf(job, pid))))
                .map(gpu -> gpu.getKey().index())
                .toList();
    }

    private static boolean isOf(SavedJob job, long pid) {
        return RunningProgram.variableOf(pid, "PBS_JOBID").equals(Optional.of(job.id()))
                && ProcessHandle.of(pid)
                        .flatMap(process -> process.info().user())
                        .equals(Optional.of(job.user()));
    }

    void mark(List<EarlierJob> jobs) throws IOException {
        for (EarlierJob job : jobs) {
            Path marker = EarlierJob.file(runDir, job.id());
            Files.createDirectories(requireNonNull(marker.getParent()));
            PublicFile.write(marker, job.text(), Instant.now());
        }
    }
}
