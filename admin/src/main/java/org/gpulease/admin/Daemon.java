package org.gpulease.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Jobs;
import org.gpulease.api.Outcome;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Session;
import org.gpulease.api.Text;
import org.gpulease.api.config.Endpoint;
import org.gpulease.api.config.Settings;
import org.gpulease.commands.Commands;
import org.gpulease.lease.Event;
import org.gpulease.lease.Lease;
import org.gpulease.monitoring.history.JobSummary;
import org.gpulease.monitoring.history.UsageHistory;
import org.gpulease.monitoring.reports.Views;
import org.gpulease.monitoring.web.Routes;
import org.gpulease.monitoring.web.WebServer;
import org.gpulease.node.gpu.Driver;
import org.gpulease.peer.Message;
import org.gpulease.peer.MungeClient;
import org.gpulease.peer.MungeServer;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.Explain;
import org.gpulease.server.core.LeaseLog;
import org.gpulease.server.core.SteadyClock;
import org.gpulease.server.hardware.Hardware;
import org.gpulease.server.jobs.EarlierJobs;
import org.gpulease.server.jobs.JobService;
import org.gpulease.server.jobs.Logins;
import org.gpulease.server.owners.Expiry;
import org.gpulease.server.owners.Intruders;
import org.gpulease.server.owners.Notices;
import org.gpulease.server.owners.Owners;
import org.gpulease.server.owners.ShareTurns;
import org.gpulease.server.owners.Waiters;
import org.gpulease.server.session.CallerLeases;
import org.gpulease.server.session.CallerMaintenance;
import org.gpulease.server.session.Dispatcher;
import org.gpulease.server.session.Node;
import org.gpulease.server.session.Relay;
import org.gpulease.server.socket.SocketServer;
import org.gpulease.server.ssh.SourceHosts;
import org.gpulease.server.store.LeaseStore;
import org.gpulease.server.store.Marks;
import org.gpulease.server.store.ModeStore;
import org.gpulease.server.store.RunDir;
import org.gpulease.server.threads.MemoryTrimmer;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;

/** The daemon's parts, put together and started in the order that recovery needs. */
final class Daemon {
    /**
     * The driver, the batch systems and the log. The warm-up's daemon gets stand-ins for them.
     *
     * @param log for grants and GPUs
     */
    record Dependencies(Driver driver, List<BatchSystem> batchSystems, Logger log) {}

    private static final Duration TICK = Duration.ofSeconds(2);

    private final Node node;
    private final Marks marks;
    private final UsageHistory history;
    private final Views views;
    private final JobSummary summary;
    private final JobService jobs;
    private final Logins logins;
    private final Executor peerWorkers = Threads.elastic("peer-exchange");
    private final SocketServer socket;
    private final MemoryTrimmer trimmer = new MemoryTrimmer(Duration.ofSeconds(8));
    private final int recovered;

    /** Starts to serve requests. Periodic work waits for {@link #startTimers}. */
    Daemon(Settings settings, RunDir runDir, Dependencies dependencies) throws IOException {
        String name = settings.ownName();
        var store = new LeaseStore(runDir);
        var earlier = new EarlierJobs(runDir);
        List<Lease> stored = earlier.addLeasesTo(store.load(settings::modeFor));
        recovered = stored.size();
        marks = new Marks(settings.stateDir);
        var clock = new SteadyClock(runDir);
        var hardware = new Hardware(dependencies.driver(), new ModeStore(runDir), marks, settings);
        var conductor = new Conductor(store, hardware, new Explain(name), clock);
        var owners = new Owners(conductor, hardware, settings.linger);
        var turns = new ShareTurns(settings.linger);
        var notices = new Notices();
        node = new Node(name, settings, hardware, conductor, owners, turns, clock);
        history = new UsageHistory(node);

        conductor.post(new Event.Recovered(stored));
        for (Conductor.Listener listener : List.of(
                owners,
                turns,
                new Expiry(conductor, hardware, clock, settings.idleTimeout, notices),
                new Waiters(conductor, clock, notices),
                new Intruders(settings),
                history)) {
            stored.forEach(listener::recovered);
            conductor.listen(listener);
        }
        conductor.listen(new LeaseLog(dependencies.log()));
        hardware.listen(conductor::post);
        owners.start();
        history.start();
        hardware.start(count -> dependencies.log().info("found {}", Text.gpus(count)));

        var peers = new MungeClient(settings.peerPort, settings.mungeSocket, peerWorkers);
        views = new Views(node, dependencies.batchSystems(), history::lastDay);
        summary = new JobSummary(history, peers);
        jobs = new JobService(node, runDir, dependencies.batchSystems(), stored, earlier, peers, summary::of);
        logins = new Logins(jobs, new SourceHosts(peers, peers.hasty()));

        socket = new SocketServer(
                runDir, new Dispatcher(programs(dependencies.batchSystems()), this::session, clock)::dispatch);
        socket.start();
    }

    private Map<String, RelayedProgram> programs(List<BatchSystem> batchSystems) {
        Map<String, RelayedProgram> programs = new HashMap<>();
        programs.put("gpu-free", Commands::gpuFree);
        programs.put("gpulease", Commands::gpulease);
        programs.put("fence", (session, arguments) -> session.jobs().fence().thenApply(done -> Outcome.SUCCESS));
        programs.put("adopt", logins.hook());
        batchSystems.forEach(system -> programs.putAll(system.hooks()));
        return programs;
    }

    private Session session(Relay relay) {
        trimmer.noteWork();
        Jobs callersJobs = jobs.jobsOf(relay);
        return new Session(
                relay,
                new CallerLeases(node, relay, callersJobs),
                callersJobs,
                new CallerMaintenance(node, relay, marks),
                history.seenBy(relay),
                views.seenBy(relay));
    }

    int recoveredLeases() {
        return recovered;
    }

    /** Starts the periodic work: polling GPUs, clearing away ended jobs, and saving the history. */
    void startTimers() {
        node.hardware().keepPolling();
        Threads.every(TICK, () -> {
            jobs.sweep();
            history.tick();
        });
        trimmer.noteWork();
    }

    void reopenSocket() throws IOException {
        socket.reopen();
    }

    void servePeers() {
        Settings settings = node.settings();
        var address = new InetSocketAddress(settings.peerPort);
        Threads.start(
                "peer-listener",
                new MungeServer(
                        node.name(), address, settings.mungeSocket, Message.serving(this::answer), peerWorkers));
    }

    private CompletableFuture<? extends Record> answer(Message message) {
        if (message instanceof Message.JobOrder job) {
            return jobs.obey(job.order());
        } else if (message instanceof Message.GetJobUse question) {
            return summary.answer(question);
        } else if (message instanceof Message.GetFencing question) {
            return jobs.answer(question);
        } else if (message instanceof Message.WhoseSocket question) {
            return completedFuture(logins.answer(question));
        } else if (message instanceof Message.GetStatus) {
            return views.statusForPeers();
        } else if (message instanceof Message.GetDay) {
            return views.dayForPeers();
        }
        return completedFuture(new Message.Pong(System.currentTimeMillis()));
    }

    void serveHttp(Endpoint endpoint) {
        WebServer.start(endpoint, () -> Routes.of(node, history, views));
    }

    /** Leaves leases and modes as they are, for the next daemon. */
    void stop() {
        socket.stop();
        node.owners().stop();
        history.stop();
        node.hardware().stop();
    }
}
