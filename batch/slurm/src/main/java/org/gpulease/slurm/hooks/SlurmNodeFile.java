package org.gpulease.slurm.hooks;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.gpulease.api.PublicFile;
import org.gpulease.api.Text;
import org.gpulease.batch.Installation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The file {@code slurm-node} in the run dir, through which the daemon speaks to the hooks. */
final class SlurmNodeFile {
    private static final Logger LOG = LoggerFactory.getLogger(SlurmNodeFile.class);

    private final Path file;
    private final Optional<Path> bin;
    private Optional<List<String>> written = Optional.empty();

    SlurmNodeFile(Path runDir, Optional<Path> bin) {
        this.bin = bin;
        file = runDir.resolve("slurm-node");
    }

    synchronized void write(NodeView view) {
        List<String> lines = view.forTaskProlog();
        // With the driver down there is nothing to add to what was known.
        if (view.installed().isEmpty() || written.equals(Optional.of(lines))) {
            return;
        }
        var text = new StringBuilder("GPULEASE_FORMAT=1\n");
        lines.forEach(line -> text.append(line).append('\n'));
        bin.ifPresent(dir -> text.append("BIN=").append(dir.toAbsolutePath()).append('\n'));
        Installation.rankAgent()
                .ifPresent(agent -> text.append("RANK_AGENT=").append(agent).append('\n'));
        try {
            PublicFile.write(file, text.toString(), Instant.now());
            written = Optional.of(lines);
        } catch (IOException e) {
            LOG.warn("cannot write {} ({}); check the run dir", file, Text.cause(e));
        }
    }
}
