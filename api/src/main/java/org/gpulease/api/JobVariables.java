package org.gpulease.api;

import java.nio.file.Path;

/**
 * The files in the run dir from which a job's processes get their variables, even while the daemon is down. {@code
 * jobs/JOBID.env} has the lease's, and {@code jobs/JOBID.starter} those that the batch system's plug-in adds. Each has a
 * version line, and then an unquoted line {@code NAME=value} for each variable. job-variables.bash reads them, and
 * exports the names that begin with CUDA_, NVIDIA_ or GPULEASE_.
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

    /** While this file exists, the starter asks the daemon to fence each process that it starts. */
    public static Path fenceMarker(Path runDir) {
        return runDir.resolve("fence");
    }

    /**
     * The file's text.
     *
     * @param visibleDevices this host's CUDA_VISIBLE_DEVICES, for PCI order
     */
    public static String text(String visibleDevices) {
        return "GPULEASE_FORMAT=1\nCUDA_VISIBLE_DEVICES=" + visibleDevices + "\n";
    }
}
