package org.gpulease.gpufile.mpi;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What a command line tells about a run of AMBER. The program may come after a wrapper, such as apptainer. */
final class Amber {
    private static final Pattern PROGRAM = Pattern.compile("(.*/)?(pmemd|sander)[^/]*\\.MPI");
    private static final Pattern GPU_PROGRAM = Pattern.compile("(.*/)?pmemd\\.cuda[^/]*\\.MPI");

    private Amber() {}

    /** Whether ranks on one host open each other's GPUs, which exclusive mode forbids. */
    static boolean usesPeerAccess(List<String> command) {
        return command.stream().anyMatch(GPU_PROGRAM.asMatchPredicate());
    }

    /** The number of replicas. */
    static Optional<String> groups(List<String> command) {
        return command.stream()
                .dropWhile(PROGRAM.asMatchPredicate().negate())
                .dropWhile(word -> !word.equals("-ng"))
                .skip(1)
                .findFirst();
    }
}
