package org.gpulease.gpufile.mpi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.gpulease.gpufile.GpuFileException;

/** The daemon, as reached through the programs in our bin directory. They tell the user why they fail. */
record DaemonCommands(Path bin) {

    /** In a job that asked for no GPUs, leases on all of its hosts and writes $PBS_GPUFILE. */
    void leaseForJob() {
        require(List.of(bin.resolve("gpu-free").toString()));
    }

    /** What goes before a command that is to run on a lease of its own. */
    List<String> leasing(int count, boolean defaultMode) {
        String gpus = Integer.toString(count);
        return defaultMode ? gpulease("run", "-n", gpus, "--mode", "default", "--") : gpulease("run", "-n", gpus, "--");
    }

    StatusJson status() {
        return StatusJson.parse(require(gpulease("status", "--json")))
                .orElseThrow(() -> new GpuFileException(
                        "cannot read `gpulease status --json`; ask the admin to restart gpuleased"));
    }

    private List<String> gpulease(String... arguments) {
        List<String> command = new ArrayList<>(List.of(bin.resolve("gpulease").toString()));
        command.addAll(List.of(arguments));
        return command;
    }

    private static String require(List<String> command) {
        ChildProcess.Exited ended;
        try {
            ended = ChildProcess.run(command);
        } catch (IOException e) {
            throw new GpuFileException("cannot run " + command.get(0) + "; ask the admin to reinstall gpulease");
        }
        if (ended.status() != 0) {
            throw new GpuFileException(ended.status(), "got no GPU, so nothing was started");
        }
        return ended.output();
    }
}
