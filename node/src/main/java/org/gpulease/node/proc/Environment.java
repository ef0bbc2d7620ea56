package org.gpulease.node.proc;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * All that matters of what a process was given at its last exec. The whole can be megabytes.
 *
 * @param isWhole false if it was emptied or overwritten, is in the midst of an exec, or cannot be read
 * @param visibleDevices its CUDA_VISIBLE_DEVICES, or ""
 * @param isRank whether a parallel launcher started it as one of several
 * @param words those of its arguments, split as a shell would, and at {@code =} and {@code :} too
 */
public record Environment(boolean isWhole, String visibleDevices, boolean isRank, List<String> words) {
    public static final Environment UNKNOWN = new Environment(false, "", false, List.of());

    private static final String VARIABLE = "CUDA_VISIBLE_DEVICES=";
    private static final Pattern BETWEEN_WORDS = Pattern.compile("[\\x00\\s=:;'\"]+");
    private static final int MOST_WORDS = 1024;

    /** Set by Open MPI, MPICH and Intel MPI, MVAPICH, srun and torchrun. */
    private static final Set<String> RANK_VARIABLES = Set.of(
            "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_STEP_ID", "LOCAL_RANK");

    static Environment parse(String environ, String cmdline) {
        List<String> entries = List.of(environ.split("\0", -1));
        return new Environment(
                entries.stream().anyMatch(entry -> entry.startsWith("PATH=")),
                entries.stream()
                        .filter(entry -> entry.startsWith(VARIABLE))
                        .map(entry -> entry.substring(VARIABLE.length()))
                        .findFirst()
                        .orElse(""),
                entries.stream().anyMatch(Environment::marksRank),
                Stream.of(BETWEEN_WORDS.split(cmdline, MOST_WORDS)).skip(1).toList());
    }

    /** Torque numbers a job's script 1, and the tasks of pbsdsh from 2. */
    private static boolean marksRank(String entry) {
        String name = entry.substring(0, Math.max(entry.indexOf('='), 0));
        return RANK_VARIABLES.contains(name) || (name.equals("PBS_TASKNUM") && !entry.endsWith("=1"));
    }
}
