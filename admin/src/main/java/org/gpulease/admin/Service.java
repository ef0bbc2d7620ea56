package org.gpulease.admin;

import com.sun.jna.NativeLibrary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.gpulease.admin.plugins.BatchPlugins;
import org.gpulease.api.Failure;
import org.gpulease.api.JobVariables;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.config.Settings;
import org.gpulease.node.gpu.Driver;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.node.gpu.NvmlDriver;
import org.gpulease.node.gpu.Simulator;
import org.gpulease.node.os.OwnProcess;
import org.gpulease.server.store.RunDir;
import org.gpulease.server.store.WipeWatch;
import org.gpulease.server.threads.QueuedLog;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What {@code gpuleased} does without a subcommand: runs the daemon until it is stopped. */
final class Service {
    private static final Logger LOG = LoggerFactory.getLogger(Service.class);

    private Service() {}

    /** Never returns. */
    static void run(Settings settings) throws IOException {
        OwnProcess.makeFilesReadable();
        QueuedLog.install();
        var started = new CompletableFuture<Runnable>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            started.getNow(() -> {}).run();
            QueuedLog.drain();
        }));
        String name = settings.ownName();
        var dependencies = new Daemon.Dependencies(driver(settings), BatchPlugins.serve(settings), LOG);
        try (RunDir runDir = RunDir.open(settings.runDir)) {
            runDir.keepCopy();
            mark(
                    JobVariables.leaveAloneMarker(settings.runDir),
                    settings.unrequestedJobs == Settings.UnrequestedJobs.LEAVE);
            var daemon = new Daemon(settings, runDir, dependencies);
            var wipes = new WipeWatch(runDir, daemon::reopenSocket);
            started.complete(() -> {
                haltIfReplaced(wipes::mend);
                daemon.stop();
            });
            Threads.start("wipes", () -> haltIfReplaced(wipes::watch));
            daemon.servePeers();
            daemon.startTimers();
            LOG.info(
                    "serving {} at {}, with {} leases recovered{}",
                    name,
                    runDir.socket(),
                    daemon.recoveredLeases(),
                    settings.simulate
                            .map(profile -> "; the GPUs are simulated (" + profile + ")")
                            .orElse(""));
            settings.http.ifPresent(daemon::serveHttp);
            if (settings.warmUp && settings.simulate.isEmpty()) {
                WarmUp.run(runDir.warmUp());
            }
            LOG.info("ready");
            tellSystemd();
            new CompletableFuture<Void>().join();
        }
    }

    /** A daemon that was started just after a wipe has the run dir, and two must never serve one node. */
    private static void haltIfReplaced(Runnable mending) {
        try {
            mending.run();
        } catch (Failure taken) {
            LOG.error("stopping, since the run dir was wiped and {}", taken.getMessage());
            Threads.halt();
        }
    }

    static Driver driver(Settings settings) {
        try {
            return settings.simulate.isPresent()
                    ? Simulator.load(settings.simulate.get(), settings.runDir.resolve("simulator"))
                    : new NvmlDriver();
        } catch (DriverException e) {
            throw Failure.usage(e.getMessage());
        }
    }

    /** Mirrors a setting as an empty file, for the job starter, which cannot read settings. */
    private static void mark(Path marker, boolean on) throws IOException {
        if (on) {
            KeptFiles.write(marker, "", () -> Files.writeString(marker, ""));
        } else {
            KeptFiles.delete(marker);
        }
    }

    /** systemd holds pbs_mom back until the daemon says that it is ready. */
    private static void tellSystemd() {
        if (System.getenv("NOTIFY_SOCKET") != null) {
            NativeLibrary.getInstance("libsystemd.so.0")
                    .getFunction("sd_notify")
                    .invokeInt(new Object[] {0, "READY=1"});
        }
    }
}
