package org.gpulease.server.jobs;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.EarlierJob;
import org.gpulease.api.Job;
import org.gpulease.api.Jobs;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.core.Threads;
import org.gpulease.server.peer.Courier;
import org.gpulease.server.session.Node;
import org.gpulease.server.session.Relay;
import org.gpulease.server.store.RunDir;
import org.gpulease.server.usage.JobSummary;
import org.gpulease.server.usage.UsageHistory;

/** Puts together all that the daemon does for batch jobs. */
public final class JobService {

    /** How long requests wait to learn which GPUs jobs were given while no daemon ran. */
    private static final Duration CATCHING_UP = Duration.ofSeconds(5);

    private final Node node;
    private final BatchSystems systems;
    private final JobFiles files;
    private final LocalHost local;
    private final Coordinator coordinator;
    private final Fences fences;
    private final Hosts hosts;
    private final EarlierJobs earlier;
    private final JobSummary summary;
    private final CompletableFuture<Void> caughtUp;
    private final Executor thread = Threads.serial("jobs");

    /**
     * Recovers the stored jobs.
     *
     * @param stored the leases that the table has recovered
     */
    public JobService(
            Node node,
            RunDir runDir,
            List<BatchSystem> batchSystems,
            List<Lease> stored,
            EarlierJobs earlier,
            Courier courier,
            UsageHistory history)
            throws IOException {
        this.node = node;
        this.earlier = earlier;
        fences = new Fences(runDir);
        systems = new BatchSystems(batchSystems);
        files = new JobFiles(runDir);
        var capacity = new Capacity(systems, files);
        local = new LocalHost(node, files, capacity, systems, fences, thread);
        List<JobRecord> guessed = recover(stored);
        node.conductor().listen(capacity);
        Threads.inBackground(node.hardware()
                .settled()
                .thenCompose(settled -> node.conductor().query(table -> {
                    capacity.begin(table);
                    return true;
                })));

        summary = new JobSummary(history, courier);
        hosts = new Hosts(local, courier);
        coordinator = new Coordinator(node.settings(), files, local, hosts, systems, thread);
        var missed = new MissedJobs(node, files, local, guessed);
        caughtUp = Threads.atMost(
                CATCHING_UP,
                Threads.all(batchSystems.stream().filter(BatchSystem::ownsGpus).map(missed::catchUp)));
    }

    /** Answers a peer's order. */
    public CompletableFuture<String> receive(String message) {
        return hosts.receive(message);
    }

    /** Clears away what jobs that have ended left behind. For every few seconds. */
    public void sweep() {
        if (!earlier.isEmpty()) {
            thread.execute(() -> earlier.sweep(this::hasEnded));
        }
        if (!fences.isEmpty()) {
            thread.execute(fences::removeEmpty);
        }
        if (!files.all().isEmpty()) {
            Threads.inBackground(local.sweep());
        }
    }

    /** Gives the stand-ins for damaged records, whose batch system is a guess. */
    private List<JobRecord> recover(List<Lease> stored) throws IOException {
        files.load();
        // Whoever was reserving has given up by now.
        files.all().forEach(record -> Threads.inBackground(local.dropUnconfirmed(record)));
        List<JobRecord> standIns = new ArrayList<>();
        for (Lease lease : stored) {
            if (lease.owner() instanceof Owner.Job job
                    && Job.isId(job.jobId())
                    && files.find(job.jobId()).isEmpty()) {
                JobRecord standIn = standInFor(job.jobId(), lease.user(), earlier.jobFile(job.jobId()));
                files.remember(standIn);
                standIns.add(standIn);
            }
        }
        return standIns.stream().filter(standIn -> !standIn.seen()).toList();
    }

    private boolean hasEnded(EarlierJob earlier) {
        JobRun run = standInFor(earlier.id(), earlier.user(), Optional.of(earlier.jobFile()))
                .run();
        return systems.of(run).presence(run.job(), true) == BatchSystem.Presence.ABSENT;
    }

    private Job jobHere(String jobId, String user, Optional<Path> jobFile) {
        Path home = node.settings().torqueHome.orElse(Path.of("/var/spool/torque"));
        return new Job(
                Job.TORQUE,
                jobId,
                "",
                user,
                List.of(new Job.Host(node.name(), 1)),
                node.name(),
                home.resolve("aux/" + jobId + "gpu"),
                jobFile.orElse(home.resolve("mom_priv/jobs/" + jobId + ".JB")));
    }

    /**
     * For a lease whose job's record is damaged, or whose job is older than set-up: enough to serve the job here, and
     * to see it leave Torque's spool.
     */
    private JobRecord standInFor(String jobId, String user, Optional<Path> seenAt) {
        Job job = jobHere(jobId, user, seenAt);
        // With init as its session, it never ends for want of one.
        ProcessId session = new ProcSnapshot().stat(1).map(Stat::id).orElse(new ProcessId(1, 0));
        return JobRecord.ofRunning(JobRun.of(job, session), seenAt.isPresent());
    }

    public Jobs jobsOf(Relay relay) {
        return new CallerJobs(node, relay, systems, files, local, coordinator, fences, summary, caughtUp, thread);
    }
}
