package org.gpulease.gpufile;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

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

    /** The daemon gives a job UUIDs where indices would be wrong: behind a fence, or beside MIG or a lost GPU. */
    static Optional<String> uuids(Map<String, String> environment) {
        Optional<String> job = id(environment);
        if (job.isEmpty()) {
            return job;
        }
        try (var variables = new FileInputStream(variablesFile(job.get(), environment))) {
            var given = new Properties();
            given.load(variables);
            String value = given.getProperty("CUDA_VISIBLE_DEVICES", "");
            return isUuid(value) ? Optional.of(value) : Optional.empty();
        } catch (IOException noDaemonHere) {
            return Optional.empty();
        }
    }

    /** Whether this GPU, or the first of a list, is named by its UUID and not its index. */
    public static boolean isUuid(String device) {
        return device.startsWith("GPU-") || device.startsWith("MIG-");
    }

    /** Where this host's daemon keeps the job's CUDA_VISIBLE_DEVICES. */
    private static File variablesFile(String id, Map<String, String> environment) {
        return new File(environment.getOrDefault("GPULEASE_RUN_DIR", "/run/gpulease") + "/jobs/" + id + ".env");
    }
}
