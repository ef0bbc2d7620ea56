package org.gpulease.gpufile.mpi;

import java.util.List;

/**
 * The steps of a launch, as bin/gpu-mpirun reads it: records that end in NUL. The user's own arguments appear only by position,
 * since Java cannot keep bytes that are not text.
 */
final class LaunchScript {
    private final StringBuilder records = new StringBuilder();

    LaunchScript words(List<String> words) {
        for (String word : words) {
            add("word " + word);
        }
        return this;
    }

    /** Has the script switch the caller's GPUs to the default compute mode first. */
    void switchMode() {
        add("default-mode");
    }

    /**
     * Adds the wrapper and the user's command.
     *
     * @param first the position of the command's first word among the arguments
     */
    LaunchScript rank(List<String> wrapper, String job, List<String> command, int first, Flavour flavour) {
        boolean encoded = false;
        for (String word : command) {
            encoded |= flavour.mangles(word);
        }
        words(wrapper).words(encoded ? List.of("--encoded", job) : List.of(job));
        for (int i = 0; i < command.size(); i++) {
            String word = command.get(i);
            add((encoded && (flavour.mangles(word) || word.startsWith("%")) ? "encode " : "pass ") + (first + i));
        }
        return this;
    }

    /** The whole text. Only this last record makes the script do anything. */
    String finish(boolean dryRun) {
        add(dryRun ? "show" : "exec");
        return records.toString();
    }

    private void add(String text) {
        records.append(text).append('\0');
    }
}
