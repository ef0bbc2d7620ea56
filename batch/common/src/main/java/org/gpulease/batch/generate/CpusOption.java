package org.gpulease.batch.generate;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The option that says how many processors the batch system may use. */
public final class CpusOption {
    @Option(
            names = "--cpus",
            paramLabel = "N",
            description = "The processors that jobs may use. Default: all that are online, hardware threads included.")
    private Optional<Integer> given = Optional.empty();

    /** The host's, however few this process is bound to. */
    public int count() throws IOException {
        return given.isPresent()
                ? given.get()
                : Math.toIntExact(Files.readAllLines(Path.of("/proc/stat")).stream()
                        .filter(line -> line.matches("cpu[0-9].*"))
                        .count());
    }
}
