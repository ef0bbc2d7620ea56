package org.gpulease.server.jobs;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Job;
import org.gpulease.api.Jobs;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.job.Answer;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobResult;
import org.gpulease.lease.job.Order;
import org.gpulease.peer.Message;
import org.gpulease.peer.PeerClient;
import org.gpulease.server.session.Node;
import org.gpulease.server.session.Relay;
import org.gpulease.server.store.RunDir;
import org.gpulease.server.threads.Threads;

/** Puts together all that the daemon does for batch jobs. */
public final class JobService {
    /** How long requests wait to learn which GPUs jobs were given while no daemon ran. */
    private static final Duration CATCHING_UP = Duration.ofSeconds(5);

    final Node node;
    final BatchSystems systems;
    final JobFiles files;
    private final Fences fences;
    private final LocalHost local;
    final FenceAgreement agreement;

    /** Gives the text for the end of a job's output, using the executor. */
    final BiFunction<JobRecord, Executor, CompletableFuture<String>> summary;

    final Executor thread = Threads.serial("jobs");
    final CompletableFuture<Void> caughtUp;
    private final EarlierJobs earlier;

    /** Recovers the stored jobs, given the leases that the table has recovered. */
    public JobService(
            Node node,
            RunDir runDir,
            List<BatchSystem> batchSystems,
            List<Lease> stored,
            EarlierJobs earlier,
            PeerClient peers,
            BiFunction<JobRecord, Executor, CompletableFuture<String>> summary)
            throws IOException {
        this.earlier = earlier;
        this.node = node;
        this.summary = summary;
        systems = new BatchSystems(batchSystems);
        files = new JobFiles(runDir);
        files.load();
        List<JobRecord> guessed = new ArrayList<>();
        for (Lease lease : stored) {
            if (lease.owner() instanceof Owner.Job job
                    && Job.isId(job.jobId())
                    && files.find(job.jobId()).isEmpty()) {
                JobRecord standIn =
                        systems.standIn(node.name(), job.jobId(), lease.user(), earlier.jobFile(job.jobId()));
                files.remember(standIn);
                guessed.add(standIn);
            }
        }
        guessed.removeIf(JobRecord::seen);

        fences = new Fences(node, runDir, files, stored);
        local = new LocalHost(node, files, systems, fences, peers, thread);
        agreement = new FenceAgreement(files, fences, peers, thread);
        var missed = new MissedJobs(node, files, systems, local, guessed, System.currentTimeMillis(), thread);
        caughtUp = Threads.atMost(
                CATCHING_UP,
                Threads.all(batchSystems.stream()
                        .filter(BatchSystem::ownsGpus)
                        .map(system -> missed.catchUp(system, true))));
    }

    /** Obeys a peer's order. */
    public CompletableFuture<Answer> obey(Order order) {
        return local.ask(order).thenApplyAsync(result -> ((JobResult.Answered) result).answer(), thread);
    }

    public CompletableFuture<Message.Fenced> answer(Message.GetFencing question) {
        return agreement.answer(question);
    }

    /** Clears away what jobs that have ended left behind. For every few seconds. */
    public void sweep() {
        if (!earlier.isEmpty()) {
            thread.execute(() -> earlier.sweep(job ->
                    systems.isOver(systems.standIn(node.name(), job.id(), job.user(), Optional.of(job.jobFile())))));
        }
        fences.sweep();
        if (!files.all().isEmpty()) {
            Threads.inBackground(Threads.on(thread, local::sweep));
        }
    }

    public Fences fences() {
        return fences;
    }

    public Jobs jobsOf(Relay relay) {
        return new CallerJobs(
                this,
                local,
                node,
                systems,
                files,
                thread,
                relay,
                fences,
                fences.memberOf(relay.process().pid()));
    }
}
