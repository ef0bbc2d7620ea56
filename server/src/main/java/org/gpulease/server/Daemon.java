package org.gpulease.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.JobVariables;
import org.gpulease.api.Jobs;
import org.gpulease.api.Outcome;
import org.gpulease.api.Program;
import org.gpulease.api.Session;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.commands.Commands;
import org.gpulease.htcondor.HtCondor;
import org.gpulease.lease.Event;
import org.gpulease.lease.Lease;
import org.gpulease.node.gpu.Driver;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.node.gpu.NvmlDriver;
import org.gpulease.node.gpu.Simulator;
import org.gpulease.node.proc.Memory;
import org.gpulease.node.proc.Umask;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.Explain;
import org.gpulease.server.core.LeaseLog;
import org.gpulease.server.core.SteadyClock;
import org.gpulease.server.hardware.Hardware;
import org.gpulease.server.http.Routes;
import org.gpulease.server.http.WebServer;
import org.gpulease.server.jobs.EarlierJobs;
import org.gpulease.server.jobs.JobService;
import org.gpulease.server.owners.Expiry;
import org.gpulease.server.owners.Intruders;
import org.gpulease.server.owners.Owners;
import org.gpulease.server.session.CallerLeases;
import org.gpulease.server.session.CallerMaintenance;
import org.gpulease.server.session.Dispatcher;
import org.gpulease.server.session.Node;
import org.gpulease.server.socket.SocketServer;
import org.gpulease.server.store.LeaseStore;
import org.gpulease.server.store.Marks;
import org.gpulease.server.store.ModeStore;
import org.gpulease.server.store.RunDir;
import org.gpulease.server.usage.UsageHistory;
import org.gpulease.server.views.Views;
import org.gpulease.torque.Torque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the daemon's parts together, in the order that recovery needs. */
final class Daemon {
    private static final Logger LOG = LoggerFactory.getLogger(Daemon.class);

    private Daemon() {}

    /** Never returns. Stopping the daemon leaves leases and modes as they are, for the next one. */
    static void serve(Settings settings) throws IOException, InterruptedException {
        Umask.worldReadable();
        Driver driver = driver(settings);
        RunDir runDir = RunDir.open(settings.runDir);

        String name = settings.ownName();

        mark(
                JobVariables.leaveAloneMarker(settings.runDir),
                settings.unrequestedJobs == Settings.UnrequestedJobs.LEAVE);
        mark(JobVariables.fenceMarker(settings.runDir), settings.fence);

        var store = new LeaseStore(runDir);
        var earlier = new EarlierJobs(runDir);
        List<Lease> stored = earlier.addLeasesTo(store.load(settings::modeFor));
        var marks = new Marks(settings.stateDir);
        var clock = new SteadyClock(runDir);
        var hardware = new Hardware(driver, new ModeStore(runDir), marks, settings);
        var conductor = new Conductor(store, hardware, new Explain(name), clock);
        var owners = new Owners(conductor, hardware);
        var node = new Node(name, settings, hardware, conductor, owners, clock);
        var expiry = new Expiry(node);
        var history = new UsageHistory(node);
        conductor.post(new Event.Recovered(stored));
        for (Conductor.Listener listener : List.of(owners, expiry, new Intruders(settings), history)) {
            stored.forEach(listener::recovered);
            conductor.listen(listener);
        }
        conductor.listen(new LeaseLog());
        hardware.listen(conductor::post);
        owners.start();
        expiry.start();
        history.start();

        Runtime.getRuntime().addShutdownHook(new Thread(history::stop));
        hardware.start(count -> LOG.info("found {}", Text.gpus(count)));
        hardware.keepPolling();
        Runtime.getRuntime().addShutdownHook(new Thread(hardware::stop));

        List<BatchSystem> batchSystems = List.of(new Torque(settings), new HtCondor(settings, name));
        var views = new Views(node, batchSystems, history::lastDay);
        var jobs = new JobService(node, runDir, batchSystems, stored, earlier, views, history);
        Function<Node, Dispatcher> dispatchers = served -> new Dispatcher(
                programs(batchSystems),
                relay -> {
                    Jobs callersJobs = jobs.jobsOf(relay);
                    return new Session(
                            relay,
                            new CallerLeases(served, relay, callersJobs),
                            callersJobs,
                            new CallerMaintenance(served, relay, marks),
                            history.seenBy(relay),
                            views.seenBy(relay));
                },
                served.clock());
        Thread socket = new SocketServer(runDir, dispatchers.apply(node)::dispatch).start();
        LOG.info(
                "serving {} at {}, with {} leases recovered{}",
                name,
                runDir.socket(),
                stored.size(),
                settings.simulate
                        .map(profile -> "; the GPUs are simulated (" + profile + ")")
                        .orElse(""));
        settings.http.ifPresent(endpoint -> WebServer.start(endpoint, () -> Routes.of(node, history, views)));
        if (settings.warmUp && settings.simulate.isEmpty()) {
            WarmUp.run(settings, dispatchers);
        }
        Memory.giveBack();
        LOG.info("ready");
        Systemd.ready();
        socket.join();
    }

    private static Map<String, Program> programs(List<BatchSystem> batchSystems) {
        Map<String, Program> programs = new HashMap<>();
        programs.put("gpu-free", Commands::gpuFree);
        programs.put("gpulease", Commands::gpulease);
        programs.put("fence", (session, arguments) -> session.jobs().fence().thenApply(done -> Outcome.SUCCESS));
        batchSystems.forEach(system -> programs.putAll(system.hooks()));
        return programs;
    }

    static Driver driver(Settings settings) {
        try {
            return settings.simulate.isPresent()
                    ? Simulator.load(settings.simulate.get(), settings.runDir.resolve("simulator"))
                    : new NvmlDriver();
        } catch (DriverException e) {
            throw new Failure(ExitCode.USAGE, e.getMessage());
        }
    }

    /** For the job starter, which cannot read settings. */
    private static void mark(Path marker, boolean on) throws IOException {
        if (on) {
            Files.writeString(marker, "");
        } else {
            Files.deleteIfExists(marker);
        }
    }
}
