package org.gpulease.gpufile;

import java.io.File;
import java.util.Map;
import java.util.Optional;

/** The batch job that the caller is in, whichever system runs it. */
public final class ThisJob {
    /** The last is set by our hooks, for systems that put no id in a job's environment. */
    private static final String[] VARIABLES = {"PBS_JOBID", "SLURM_JOB_ID", "GPULEASE_JOB_ID"};

    private ThisJob() {}

    /** A job inherits the id of the one that submitted it, so an id that has GPUs here comes first. */
    public static Optional<String> id(Map<String, String> environment) {
        Optional<String> first = Optional.empty();
        for (String name : VARIABLES) {
            String id = environment.getOrDefault(name, "");
            if (!id.isEmpty() && variablesFile(id, environment).exists()) {
                return Optional.of(id);
            } else if (!id.isEmpty() && first.isEmpty()) {
                first = Optional.of(id);
            }
        }
        return first;
    }

    /** Where this host's daemon keeps the job's CUDA_VISIBLE_DEVICES. */
    static File variablesFile(String id, Map<String, String> environment) {
        return new File(environment.getOrDefault("GPULEASE_RUN_DIR", "/run/gpulease") + "/jobs/" + id + ".env");
    }
}
