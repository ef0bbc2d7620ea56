package org.gpulease.api;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.List;
import org.gpulease.lease.Gpu;

/**
 * The files in the run dir from which a job's processes get their variables, even while the daemon is down. {@code
 * jobs/JOBID.env} has the lease's, and {@code jobs/JOBID.starter} those that the batch system's plug-in adds. Each has a
 * version line, and then an unquoted line {@code NAME=value} for each variable. job-variables.bash reads them, and
 * exports the names that begin with CUDA_, NVIDIA_ or GPULEASE_.
 *
 * <p>A fenced job's CUDA_VISIBLE_DEVICES has UUIDs, which are right on either side of the fence. A process that can open
 * the device files of FENCED_MINORS and no others is inside, and takes FENCED_DEVICES instead.
 */
public final class JobVariables {
    private JobVariables() {}

    public static Path file(Path runDir, String jobId) {
        return runDir.resolve("jobs").resolve(jobId + ".env");
    }

    public static Path starterFile(Path runDir, String jobId) {
        return file(runDir, jobId).resolveSibling(jobId + ".starter");
    }

    /** For $PBS_GPUFILE, where the batch system has no place for it. Like all of JOBID.*, it goes with the job. */
    public static Path gpuFile(Path runDir, String jobId) {
        return file(runDir, jobId).resolveSibling(jobId + ".gpus");
    }

    /** While this file exists, jobs without GPUs keep their environment as it is. */
    public static Path leaveAloneMarker(Path runDir) {
        return runDir.resolve("leave-alone");
    }

    /** While this file exists, the host can fence, and the starter asks for that also in a job without GPUs. */
    public static Path fenceMarker(Path runDir) {
        return runDir.resolve("fence");
    }

    /** While the host cannot fence, this file has the cause and the remedy. */
    public static Path fenceProblem(Path runDir) {
        return runDir.resolve("no-fence");
    }

    /**
     * The file's text.
     *
     * @param share the job's GPUs on this host
     * @param numbering the host's or, for a fenced job, the fence's
     */
    public static String text(List<Gpu> share, Numbering numbering) {
        String format = "GPULEASE_FORMAT=1\n";
        if (share.isEmpty()) {
            return format + "CUDA_VISIBLE_DEVICES=-1\n";
        }
        String both = format + "CUDA_VISIBLE_DEVICES=%s\nNVIDIA_VISIBLE_DEVICES=%s\n";
        List<Gpu> fence = numbering.fence();
        if (fence.isEmpty()) {
            return both.formatted(numbering.value(share, true), Gpu.uuids(share));
        }
        String minors = fence.stream()
                .map(gpu -> Integer.toString(gpu.minor()))
                .distinct()
                .collect(joining(","));
        return (both + "FENCED_DEVICES=%s\nFENCED_MINORS=%s\n")
                .formatted(Gpu.uuids(fence), Gpu.uuids(fence), numbering.value(fence, true), minors);
    }
}
