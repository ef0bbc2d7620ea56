package org.gpulease.admin;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Installation;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.node.gpu.Simulator;
import org.gpulease.server.store.RunDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.NOPLogger;

/**
 * Has the real commands lease a simulated GPU from a private daemon in this process. Java loads and compiles code only
 * as it is used, so without this the first caller would wait twenty times as long, and a quiet node would stay slow.
 */
final class WarmUp {
    private static final Logger LOG = LoggerFactory.getLogger(WarmUp.class);
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private WarmUp() {}

    /** Blocks for about a second. The directory is its own, and is left behind only if that fails. */
    static void run(Path dir) {
        try {
            delete(dir);
            Files.createDirectory(
                    dir, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            try (RunDir runDir = RunDir.open(dir)) {
                Daemon daemon = start(runDir);
                try {
                    call(dir);
                } finally {
                    daemon.stop();
                }
            }
            delete(dir);
        } catch (IOException | UncheckedIOException | DriverException | Failure | InterruptedException e) {
            LOG.warn("cannot warm up ({}), so the first leases will be slower", Text.cause(e));
        }
    }

    private static Daemon start(RunDir runDir) throws IOException, DriverException {
        var settings = new Settings();
        settings.runDir = runDir.path();
        settings.stateDir = runDir.path();
        settings.fence = false;
        // Its callers pass no value on, and must not wait for root's other processes.
        settings.linger = Duration.ZERO;

        return new Daemon(
                settings,
                runDir,
                new Daemon.Dependencies(Simulator.load("1xV100", runDir.path()), List.of(), NOPLogger.NOP_LOGGER));
    }

    private static void call(Path dir) throws IOException, InterruptedException {
        var command = new ProcessBuilder(
                        Installation.tree().resolve("libexec/warm-up").toString())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD);
        command.environment().clear();
        command.environment().put("GPULEASE_RUN_DIR", dir.toString());
        Process callers = command.start();
        if (!callers.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS) || callers.exitValue() != 0) {
            callers.destroy();
            throw new IOException("its commands failed or were slow");
        }
    }

    private static void delete(Path dir) throws IOException {
        if (Files.exists(dir)) {
            try (Stream<Path> files = Files.walk(dir)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.deleteIfExists(file);
                }
            }
        }
    }
}
