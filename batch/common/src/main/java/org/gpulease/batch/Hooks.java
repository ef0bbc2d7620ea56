package org.gpulease.batch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import org.gpulease.api.Failure;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.PublicFile;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the batch systems' hooks share inside the daemon. */
public final class Hooks {
    private static final Logger LOG = LoggerFactory.getLogger(Hooks.class);

    private Hooks() {}

    /** The hook, which refuses callers other than root, and tells them the remedy. */
    public static RelayedProgram forRoot(String runner, String remedy, RelayedProgram hook) {
        return (session, arguments) -> {
            if (!session.caller().isAdmin()) {
                throw Failure.notAllowed("only " + runner + ", as root, may run this hook; " + remedy);
            }
            return hook.run(session, arguments);
        };
    }

    /** For a call that the batch system's program would never make. */
    public static Failure misuse(String cause, String runner) {
        return Failure.usage(cause + "; only " + runner + " should run this hook");
    }

    /** Writes lines of NAME=value for a hook's script, or deletes the file if there are none. No job fails for that. */
    public static void writeFile(Path file, List<String> lines) {
        try {
            if (lines.isEmpty()) {
                KeptFiles.delete(file);
            } else {
                PublicFile.write(file, "GPULEASE_FORMAT=1\n" + String.join("\n", lines) + "\n", Instant.now());
            }
        } catch (IOException e) {
            LOG.warn("cannot write {} ({}); check the run dir", file, Text.cause(e));
        }
    }

    /** The line that has Open MPI start a job's ranks through gpulease-rank; none if Open MPI could not run that. */
    public static List<String> rankAgent() {
        Path agent = Installation.tree().resolve("libexec/gpulease-rank");
        if (Files.isExecutable(agent) && !agent.toString().contains(" ")) {
            return List.of("GPULEASE_RANK_AGENT=" + agent);
        }
        LOG.warn("Open MPI cannot run gpulease-rank; install gpulease whole, at a path without blanks");
        return List.of();
    }

    /** Threads for work that blocks. None exists until it is needed, and none keeps the daemon from stopping. */
    public static ThreadFactory threads(String name) {
        return work -> {
            var thread = new Thread(work, name);
            thread.setDaemon(true);
            return thread;
        };
    }
}
