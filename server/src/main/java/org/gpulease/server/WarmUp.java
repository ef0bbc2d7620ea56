package org.gpulease.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Comparator;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.config.Settings;
import org.gpulease.host.Installation;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.node.gpu.Simulator;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.Explain;
import org.gpulease.server.core.SteadyClock;
import org.gpulease.server.hardware.Hardware;
import org.gpulease.server.owners.Owners;
import org.gpulease.server.session.Dispatcher;
import org.gpulease.server.session.Node;
import org.gpulease.server.socket.SocketServer;
import org.gpulease.server.store.LeaseStore;
import org.gpulease.server.store.Marks;
import org.gpulease.server.store.ModeStore;
import org.gpulease.server.store.RunDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has the real commands lease a simulated GPU from a private copy of the daemon's core. Java loads and compiles code
 * only as it is used, so without this the first caller would wait ten times as long, and a quiet node would stay slow.
 */
final class WarmUp {
    private static final Logger LOG = LoggerFactory.getLogger(WarmUp.class);
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final String NAME = "warm";

    private WarmUp() {}

    /** Blocks for about a second. */
    static void run(Settings real, Function<Node, Dispatcher> dispatchers) {
        var settings = new Settings();
        settings.runDir = real.runDir.resolve(NAME);
        try {
            Files.createDirectories(
                    settings.runDir,
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            try (RunDir runDir = RunDir.open(settings.runDir)) {
                rehearse(settings, runDir, dispatchers);
            }
            try (Stream<Path> files = Files.walk(settings.runDir)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.deleteIfExists(file);
                }
            }
        } catch (IOException | UncheckedIOException | DriverException | Failure | InterruptedException e) {
            LOG.warn("cannot warm up ({}), so the first leases will be slower", e.getMessage());
        }
    }

    private static void rehearse(Settings settings, RunDir runDir, Function<Node, Dispatcher> dispatchers)
            throws IOException, DriverException, InterruptedException {
        var hardware = new Hardware(
                Simulator.load("1xV100", runDir.path()), new ModeStore(runDir), new Marks(runDir.path()), settings);
        var clock = new SteadyClock(runDir);
        var conductor = new Conductor(new LeaseStore(runDir), hardware, new Explain(NAME), clock);
        var owners = new Owners(conductor, hardware);
        var node = new Node(NAME, settings, hardware, conductor, owners, clock);
        var socket = new SocketServer(runDir, dispatchers.apply(node)::dispatch);
        conductor.listen(owners);
        hardware.listen(conductor::post);
        owners.start();
        hardware.start(count -> {});
        socket.start();
        var command = new ProcessBuilder(
                        Installation.tree().resolve("libexec/warm-up").toString())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD);
        command.environment().clear();
        command.environment().put("GPULEASE_RUN_DIR", runDir.path().toString());
        try {
            Process callers = command.start();
            if (!callers.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS) || callers.exitValue() != 0) {
                callers.destroy();
                throw new IOException("its commands failed or were slow");
            }

        } finally {
            socket.stop();
            owners.stop();
        }
    }
}
