package org.gpulease.gpufile.mpi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.gpufile.Usage;

/** The daemon, as reached through the programs in our bin directory. They tell the user why they fail. */
final class Gpulease {
    private final Path bin;

    Gpulease(Path bin) {
        this.bin = bin;
    }

    /** In a job that asked for no GPUs, leases on all of its hosts and writes $PBS_GPUFILE. */
    void leaseForJob() {
        require(List.of(bin.resolve("gpu-free").toString()));
    }

    /** Returns whether it worked. */
    boolean switchToDefaultMode() {
        return run(gpulease("mode", "default")).status() == 0;
    }

    /** What goes before a command that is to run on a lease of its own. */
    List<String> leasing(int count, boolean defaultMode) {
        String gpus = Integer.toString(count);
        return defaultMode ? gpulease("run", "-n", gpus, "--mode", "default", "--") : gpulease("run", "-n", gpus, "--");
    }

    Status status() {
        return Status.parse(require(gpulease("status", "--json")))
                .orElseThrow(() -> new Refusal(
                        Usage.FAILED, "cannot read `gpulease status --json`; ask the admin to restart gpuleased"));
    }

    /** For a job, which must run while the daemon is down. */
    Optional<Status> statusIfUp() {
        try {
            return Status.parse(Programs.probe(gpulease("status", "--json")));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private List<String> gpulease(String... arguments) {
        return Stream.concat(Stream.of(bin.resolve("gpulease").toString()), Stream.of(arguments))
                .toList();
    }

    private static String require(List<String> command) {
        Programs.Ended ended = run(command);
        if (ended.status() != 0) {
            throw new Refusal(ended.status(), "got no GPU, so nothing was started");
        }
        return ended.output();
    }

    private static Programs.Ended run(List<String> command) {
        try {
            return Programs.run(command);
        } catch (IOException e) {
            throw new Refusal(Usage.FAILED, "cannot run " + command.get(0) + "; ask the admin to reinstall gpulease");
        }
    }
}
