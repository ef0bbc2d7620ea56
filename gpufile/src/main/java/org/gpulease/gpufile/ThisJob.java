package org.gpulease.gpufile;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;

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

    /** A job is given UUIDs where the numbers of $PBS_GPUFILE would be wrong: outside its fence, or beside MIG or a lost GPU. */
    static Optional<String> uuids(Map<String, String> environment) {
        Properties given = variables(environment);
        String value = given.getProperty(isInFence(given) ? "FENCED_DEVICES" : "CUDA_VISIBLE_DEVICES", "");
        return isUuid(value) ? Optional.of(value) : Optional.empty();
    }

    private static Properties variables(Map<String, String> environment) {
        var given = new Properties();
        Optional<String> job = id(environment);
        if (job.isPresent()) {
            try (var variables = new FileInputStream(variablesFile(job.get(), environment))) {
                given.load(variables);
            } catch (IOException noDaemonHere) {
                given.clear();
            }
        }
        return given;
    }

    /** Whether this process can open the GPUs of a fenced job, and no others. */
    private static boolean isInFence(Properties given) {
        String[] names = given.containsKey("FENCED_DEVICES") ? new File("/dev").list() : null;
        if (names == null) {
            return false;
        }
        Set<String> opened = new HashSet<>();
        for (String name : names) {
            String minor = name.startsWith("nvidia") ? name.substring("nvidia".length()) : "";
            if (!minor.isEmpty() && Alphabet.DIGITS.spells(minor) && new File("/dev", name).canRead()) {
                opened.add(minor);
            }
        }
        return opened.equals(
                new HashSet<>(List.of(given.getProperty("FENCED_MINORS", "").split(",", -1))));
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
