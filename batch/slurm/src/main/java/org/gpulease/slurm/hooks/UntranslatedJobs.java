package org.gpulease.slurm.hooks;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.gpulease.api.Failure;
import org.gpulease.api.JobVariables;
import org.gpulease.api.Ranges;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Hooks;
import org.gpulease.batch.RunningProgram;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;

/**
 * Jobs that began before the hooks could translate Slurm's numbers. CUDA took those for its own, so such a job may be on
 * other GPUs than Slurm has booked for it. It is leased the ones that it uses, and {@code jobs/JOBID.numbers} keeps its
 * later steps on them.
 */
record UntranslatedJobs(Path runDir) {
    private static final String SUFFIX = ".numbers";

    /** The GPUs that a running job uses, given Slurm's numbers for them and what those mean to Slurm. */
    List<Gpu> gpusOf(String id, List<Integer> numbers, List<Gpu> booked, List<GpuStatus> statuses) {
        if (Files.exists(JobVariables.file(runDir, id))
                || numbers.stream().anyMatch(number -> number >= statuses.size())
                || JobWatch.tasksOf(id).noneMatch(task -> isUntranslated(task, id, numbers, booked))) {
            return booked;
        }
        List<Gpu> used = new ArrayList<>(
                numbers.stream().map(number -> statuses.get(number).gpu()).toList());
        // Among several models CUDA has an order of its own, which only the job's processes can show.
        if (statuses.stream().map(status -> status.gpu().name()).distinct().count() > 1) {
            List<Gpu> seen = statuses.stream()
                    .filter(status -> !status.processes().isEmpty()
                            && status.processes().stream().allMatch(pid -> JobWatch.isBelowStepOf(id, pid)))
                    .map(GpuStatus::gpu)
                    .toList();
            var missing =
                    seen.stream().filter(gpu -> !used.contains(gpu)).toList().iterator();
            used.replaceAll(gpu -> !seen.contains(gpu) && missing.hasNext() ? missing.next() : gpu);
        }
        if (!Set.copyOf(used).equals(Set.copyOf(booked))) {
            Hooks.writeFile(
                    runDir.resolve("jobs").resolve(id + SUFFIX),
                    List.of(
                            "INDICES=" + byNumber(numbers, used, gpu -> Integer.toString(gpu.index())),
                            "UUIDS=" + byNumber(numbers, used, Gpu::uuid)));
        }
        return used;
    }

    /** Whether the task has Slurm's numbers, and either missed the TaskProlog or has some that it would not give. */
    private boolean isUntranslated(ProcessHandle task, String id, List<Integer> numbers, List<Gpu> booked) {
        Optional<String> gpuFile = Optional.of(JobVariables.gpuFile(runDir, id).toString());
        return RunningProgram.variableOf(task.pid(), "CUDA_VISIBLE_DEVICES")
                .filter(value -> value.matches("[0-9]{1,4}(,[0-9]{1,4})*+"))
                .map(Ranges::numbers)
                .filter(numbers::containsAll)
                .filter(given ->
                        !RunningProgram.variableOf(task.pid(), "PBS_GPUFILE").equals(gpuFile)
                                || !booked.stream().map(Gpu::index).toList().containsAll(given))
                .isPresent();
    }

    private static String byNumber(List<Integer> numbers, List<Gpu> used, Function<Gpu, String> value) {
        return IntStream.rangeClosed(0, numbers.get(numbers.size() - 1))
                .map(numbers::indexOf)
                .mapToObj(place -> place < 0 ? "-1" : value.apply(used.get(place)))
                .collect(joining(","));
    }

    /** The ids of those that are still here, and on other GPUs than Slurm has booked. */
    List<String> misplaced() {
        try {
            return Disk.list(runDir.resolve("jobs")).stream()
                    .map(file -> String.valueOf(file.getFileName()))
                    .filter(name -> name.endsWith(SUFFIX))
                    .map(name -> name.substring(0, name.length() - SUFFIX.length()))
                    .filter(id -> Files.exists(JobVariables.file(runDir, id))
                            || JobWatch.tasksOf(id).findAny().isPresent())
                    .toList();
        } catch (IOException e) {
            throw new Failure("cannot read " + runDir + " (" + Text.cause(e) + "); check the run dir");
        }
    }
}
