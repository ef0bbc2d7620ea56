package org.gpulease.api;

import java.nio.file.Path;

/**
 * The files through which the daemon speaks to the job starter, which must work while the daemon is down. {@code
 * jobs/JOBID.env} in the run dir holds a line {@code NAME=value} for each variable, unquoted, after a version line.
 */
public final class JobVariables {
    private JobVariables() {}

    public static Path file(Path runDir, String jobId) {
        return runDir.resolve("jobs").resolve(jobId + ".env");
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
