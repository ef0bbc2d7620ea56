package org.gpulease.htcondor.hooks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeSet;
import org.gpulease.api.Adoption;
import org.gpulease.api.Caller;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.JobVariables;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.PublicFile;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;
import org.gpulease.batch.RunningProgram;
import org.gpulease.htcondor.site.Condor;
import org.gpulease.lease.Gpu;

/**
 * The condor_starters of this host, each of which runs one job.
 *
 * <p>It remembers which GPUs HTCondor assigned to each condor_starter's job. A job is the starter's child just as its hooks
 * are, so it could call them itself. But they run before it does, so the first word on a starter is the true one. Each
 * starter has a file in the run dir, which outlasts a restart of the daemon.
 */
record Starters(Path runDir, String host) {
    private static final String PROGRAM = "condor_starter";

    /** The caller's parent, if that is a starter. Any user can start one, but not with root's real user id. */
    static Optional<RunningProgram> parentOf(Caller caller) {
        return caller.lineage().stream()
                .skip(1)
                .findFirst()
                .flatMap(parent -> RunningProgram.withPid(parent.pid()))
                .filter(parent -> parent.runs(PROGRAM));
    }

    /** A starter that names GPUs by UUID may hide the others from its job, which renumbers these. */
    Adoption adoption(String id, String name, String user, List<String> ids, List<Gpu> installed, long starter) {
        return new Adoption(
                Job.onOneHost(Condor.NAME, id, name, user, host, JobVariables.gpuFile(runDir, id), Job.NO_FILE),
                ids.stream()
                        .flatMap(each -> GpuIds.find(each, installed).stream())
                        .distinct()
                        .toList(),
                Map.of(),
                ids.stream().anyMatch(each -> !each.startsWith("CUDA")),
                OptionalInt.of(Math.toIntExact(starter)),
                Adoption.Fence.OURS);
    }

    /** The jobs that have GPUs here, for a daemon that was not there when they began. */
    List<Adoption> running(List<Gpu> installed) {
        return RunningProgram.all(PROGRAM)
                .filter(starter -> starter.runs(PROGRAM))
                .flatMap(starter -> ProcessHandle.of(starter.pid()).stream()
                        .flatMap(ProcessHandle::children)
                        .flatMap(child -> running(starter, child, installed).stream())
                        .limit(1))
                .toList();
    }

    /** The starter's own files belong to the job's user, so this goes by the variables that it gave the job. */
    private Optional<Adoption> running(RunningProgram starter, ProcessHandle child, List<Gpu> installed) {
        List<String> ids = GpuIds.split(
                RunningProgram.variableOf(child.pid(), "_CONDOR_AssignedGPUs").orElse(""));
        // A job from before set-up has not been through the wrapper.
        Optional<String> id = RunningProgram.variableOf(child.pid(), "GPULEASE_JOB_ID")
                .filter(given -> given.matches("[0-9]+\\.[0-9]+\\.[\\w-]+") && Job.isId(given));
        // A child with neither may be a file transfer, whose job's hooks are yet to run.
        if ((ids.isEmpty() && id.isEmpty()) || !agrees(starter, ids)) {
            return Optional.empty();
        }
        return child.info()
                .user()
                .map(user -> adoption(id.orElse("starter." + starter.pid()), "", user, ids, installed, starter.pid()))
                .filter(job -> !job.gpus().isEmpty());
    }

    /** Fails unless the caller is an admin or a starter's child, and in that case names the GPUs that it first had. */
    void requireHook(Caller caller, List<String> gpuIds) {
        Optional<RunningProgram> starter = parentOf(caller);
        if (starter.isEmpty() && !caller.isAdmin()) {
            throw Failure.notAllowed(
                    "only the batch system's hooks may start or end a job; use gpu-free to lease GPUs");
        } else if (starter.isPresent() && !agrees(starter.get(), gpuIds)) {
            throw Failure.notAllowed("HTCondor did not give this job those GPUs; submit a job with request_gpus");
        }
    }

    /** Notes the GPUs of a starter that is new here, and gives whether they are the ones that it first had. */
    private synchronized boolean agrees(RunningProgram starter, List<String> gpuIds) {
        Path dir = runDir.resolve("htcondor-starters");
        Path file = dir.resolve(fileName(starter.pid()));
        String text = "GPULEASE_FORMAT=1\nGPUS=" + String.join(",", new TreeSet<>(gpuIds)) + "\n";
        try {
            if (KeptFiles.in(dir).isEmpty()) {
                KeptFiles.keep(dir, Disk.list(dir));
            }
            if (!Files.exists(file)) {
                Files.createDirectories(dir);
                forgetEnded(dir);
                PublicFile.write(file, text, Instant.now());
            }
            return Files.readString(file).equals(text);
        } catch (IOException e) {
            throw Failure.noneFree("cannot use " + file + " (" + Text.cause(e) + "); check the run dir");
        }
    }

    private static void forgetEnded(Path dir) throws IOException {
        for (Path file : Disk.list(dir)) {
            String name = String.valueOf(file.getFileName());
            if (!name.matches("[0-9]{1,9}@.*") || !name.equals(fileName(Long.parseLong(name.split("@", 2)[0])))) {
                KeptFiles.delete(file);
            }
        }
    }

    /** The pid and the start time in /proc/PID/stat, since pids are reused. */
    private static String fileName(long pid) {
        try {
            String stat = Files.readString(Path.of("/proc/" + pid + "/stat"), ISO_8859_1);
            return pid + "@" + stat.substring(stat.lastIndexOf(')')).split(" ", -1)[20];
        } catch (IOException ended) {
            return pid + "@ended";
        }
    }
}
