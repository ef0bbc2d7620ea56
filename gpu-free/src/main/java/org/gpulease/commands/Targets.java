package org.gpulease.commands;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The GPUs that an admin's command is about. */
final class Targets {
    @Parameters(paramLabel = "GPU", split = ",", description = "An index or UUID.")
    List<String> gpus = new ArrayList<>();

    @Option(names = "--all", description = "All of this node's GPUs.")
    boolean all;

    /** None for all. */
    List<String> names(String command) {
        if (all != gpus.isEmpty()) {
            throw Commands.usage("gpulease " + command, "name the GPUs, or else give --all");
        }
        return gpus.stream().map(String::strip).toList();
    }
}
