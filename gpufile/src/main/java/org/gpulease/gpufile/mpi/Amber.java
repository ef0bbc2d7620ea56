package org.gpulease.gpufile.mpi;

import java.io.File;
import java.util.List;
import java.util.Optional;

/** What a command line tells about a run of AMBER. The program may come after a wrapper, such as apptainer. */
final class Amber {
    private Amber() {}

    /** Whether ranks on one host open each other's GPUs, which exclusive mode forbids. */
    static boolean usesPeerAccess(List<String> command) {
        return !from(command, "pmemd.cuda").isEmpty();
    }

    /** The number of replicas. */
    static Optional<String> groups(List<String> command) {
        List<String> amber = from(command, "pmemd", "sander");
        int value = amber.indexOf("-ng") + 1;
        return value > 0 && value < amber.size() ? Optional.of(amber.get(value)) : Optional.empty();
    }

    /** The command from the first MPI build of one of these programs on; nothing if it has none. */
    private static List<String> from(List<String> command, String... programs) {
        for (int i = 0; i < command.size(); i++) {
            String name = new File(command.get(i)).getName();
            for (String program : programs) {
                if (name.startsWith(program) && name.endsWith(".MPI")) {
                    return command.subList(i, command.size());
                }
            }
        }
        return List.of();
    }
}
