package org.gpulease.server.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.gpulease.api.Adoption;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.Jobs;
import org.gpulease.api.Leases;
import org.gpulease.api.Share;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Event;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.server.core.Threads;
import org.gpulease.server.session.Node;
import org.gpulease.server.session.Relay;
import org.gpulease.server.usage.JobSummary;

/** {@link Jobs} for one caller. */
final class CallerJobs implements Jobs {
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final Node node;
    private final Relay relay;
    private final BatchSystems systems;
    private final JobFiles files;
    private final LocalHost local;
    private final Coordinator coordinator;
    private final Fences fences;
    private final JobSummary summary;
    private final CompletableFuture<Void> caughtUp;
    private final Executor thread;

    CallerJobs(
            Node node,
            Relay relay,
            BatchSystems systems,
            JobFiles files,
            LocalHost local,
            Coordinator coordinator,
            Fences fences,
            JobSummary summary,
            CompletableFuture<Void> caughtUp,
            Executor thread) {
        this.caughtUp = caughtUp;
        this.systems = systems;
        this.fences = fences;
        this.summary = summary;
        this.thread = thread;
        this.node = node;
        this.relay = relay;
        this.files = files;
        this.local = local;
        this.coordinator = coordinator;
    }

    @Override
    public CompletableFuture<Void> start(Job job, Map<String, Share> shares, Optional<ComputeMode> mode) {
        // A scheduler that names GPUs by UUID may hide the others from the job, though not from its hook.
        boolean needsUuids = relay.isFenced() || shares.values().stream().anyMatch(Share.Identified.class::isInstance);
        return start(JobRun.of(job, parent()), shares, mode, needsUuids);
    }

    @Override
    public CompletableFuture<Void> adopt(Adoption adoption, Optional<ComputeMode> mode) {
        // The hook's parent is the same for all runs of a job, so the hook itself tells them apart.
        JobRun run = JobRun.of(adoption.job(), relay.process().id());
        return start(
                        run,
                        Map.of(run.motherSuperior(), new Share.Adopted(adoption.indices(), false)),
                        mode,
                        adoption.needsUuids())
                .thenCompose(started -> adoption.elsewhere().isEmpty()
                        ? Threads.done()
                        : coordinator.publish(run, adoption.indicesByHost()));
    }

    @Override
    public CompletableFuture<List<GpuStatus>> gpus() {
        return node.gpus();
    }

    @Override
    public void rename(String jobId, String name) {
        if (relay.isAdmin()) {
            var owner = new Owner.Job(jobId, Job.shortened(name));
            node.conductor().post(new Event.OwnerChanged(owner.leaseId(), owner));
        }
    }

    private CompletableFuture<Void> start(
            JobRun run, Map<String, Share> shares, Optional<ComputeMode> mode, boolean needsUuids) {
        if (!relay.isAdmin() && !(isHookOf(run) && run.user().equals(relay.user()))) {
            return notAHook();
        }
        if (files.find(run.id())
                .filter(other -> !other.run().system().equals(run.system())
                        || !(relay.isAdmin() || other.run().user().equals(run.user())))
                .isPresent()) {
            return failedFuture(new Failure(
                    ExitCode.NONE_FREE,
                    "another job with the id " + run.id() + " runs on this node; try again when it has ended"));
        }
        return Uuids.resolve(node, shares).thenCompose(numbered -> coordinator.start(run, numbered, mode, needsUuids));
    }

    private ProcessId parent() {
        List<ProcessId> lineage = relay.lineage();
        return lineage.get(Math.min(1, lineage.size() - 1));
    }

    private boolean isHookOf(JobRun run) {
        return run.parent().equals(parent()) && systems.of(run).vouchesFor(relay);
    }

    @Override
    public CompletableFuture<Void> end(String jobId) {
        if (!relay.isAdmin()
                && files.find(jobId).filter(record -> !isHookOf(record.run())).isPresent()) {
            return notAHook();
        }
        Optional<JobRecord> toSumUp = files.find(jobId).filter(record -> node.settings().jobSummary);
        return Job.isId(jobId) && (relay.isAdmin() || files.find(jobId).isPresent())
                ? coordinator
                        .end(jobId)
                        .thenAccept(notes -> notes.forEach(
                                note -> relay.tell("a GPU failed during this job, so check its results: " + note)))
                        .thenCompose(ended -> toSumUp.map(summary::of).orElse(completedFuture("")))
                        .thenAccept(relay::print)
                : Threads.done();
    }

    private static CompletableFuture<Void> notAHook() {
        return failedFuture(new Failure(
                ExitCode.NOT_ALLOWED,
                "only the batch system's hooks may start or end a job; use gpu-free to lease GPUs"));
    }

    @Override
    public Optional<Job> current() {
        return record().map(record -> record.run().job());
    }

    private Optional<JobRecord> record() {
        Stream<JobRecord> supervised = files.all().stream()
                .filter(record -> systems.hasParent(record.run(), BatchSystem.Parent.SUPERVISOR)
                        && relay.lineage().contains(record.run().parent()));
        Stream<JobRecord> named = systems.all().stream()
                .flatMap(system -> system
                        .jobNamedBy(relay)
                        .flatMap(files::find)
                        .filter(record -> record.run().system().equals(system.name()))
                        .stream());
        return Stream.concat(supervised, named)
                .filter(record -> record.run().user().equals(relay.user()))
                .findFirst();
    }

    @Override
    public void allowLeaseFromNode() {
        for (BatchSystem system : systems.all()) {
            if (!node.settings().lendGpus && system.ownsGpus()) {
                throw new Failure(
                        ExitCode.NOT_ALLOWED,
                        system.name() + " hands out this node's GPUs; " + system.howToAskForGpus());
            }
        }
        if (node.settings().unrequestedJobs == Settings.UnrequestedJobs.FORBID) {
            record().map(record -> systems.of(record.run()))
                    .or(() -> systems.all().stream()
                            .filter(system -> system.jobNamedBy(relay).isPresent())
                            .findFirst())
                    .ifPresent(system -> {
                        throw new Failure(
                                ExitCode.NOT_ALLOWED,
                                "at this site a job must ask for its GPUs; " + system.howToAskForGpus());
                    });
        }
    }

    private Optional<JobRecord> withGpus() {
        return record().filter(record -> record.stage() == JobRecord.Stage.CONFIRMED);
    }

    @Override
    public CompletableFuture<Optional<Lease>> share() {
        return caughtUp.thenCompose(done -> withGpus()
                .map(record -> node.hardware().settled().thenCompose(settled -> local.share(record.run())))
                .orElse(completedFuture(Optional.empty())));
    }

    @Override
    public CompletableFuture<Lease> takeShares(Leases.Wish wish) {
        allowLeaseFromNode();
        relay.issueTicket(wish.patience());
        JobRun run = record().orElseThrow(this::noGpus).run();
        var taken = new CompletableFuture<Void>();
        keepTrying(run, wish, false, taken);
        return taken.thenCompose(done -> share()).thenApply(share -> share.orElseThrow(this::noGpus));
    }

    /** A loop that leaves no chain of futures behind it, since it may run for days. */
    private void keepTrying(JobRun run, Leases.Wish wish, boolean waited, CompletableFuture<Void> taken) {
        Threads.inBackground(coordinator
                .tryForRunningJob(run, wish, relay.since(), waited)
                .thenAccept(plan -> {
                    if (plan.isPresent() && plan.get() instanceof Plan.Lacking lack) {
                        waitFor(run, lack, wish, waited);
                        Threads.whenDone(Threads.delay(PAUSE), () -> keepTrying(run, wish, true, taken));
                    } else {
                        plan.ifPresent(ready -> announce((Plan.Ready) ready));
                        taken.complete(null);
                    }
                })
                .exceptionally(thrown -> {
                    // A caller that is already waiting outlasts another host's restart.
                    if (waited
                            && mayWait(wish)
                            && Failure.within(thrown)
                                    .filter(failure -> failure.code() == ExitCode.NONE_FREE)
                                    .isPresent()) {
                        Threads.whenDone(Threads.delay(PAUSE), () -> keepTrying(run, wish, true, taken));
                    } else {
                        taken.completeExceptionally(thrown);
                    }
                    return null;
                }));
    }

    private boolean mayWait(Leases.Wish wish) {
        return !relay.gone().isDone()
                && relay.timeLeft(wish).filter(Duration::isNegative).isEmpty();
    }

    private void waitFor(JobRun run, Plan.Lacking lack, Leases.Wish wish, boolean waited) {
        if (!mayWait(wish)) {
            throw new Failure(
                    ExitCode.NONE_FREE,
                    "cannot have " + lack.reason() + "; wait longer, or "
                            + systems.of(run).howToAskForGpus() + " so that the job starts when they are free");
        } else if (!waited) {
            relay.tellOfWait("waiting for " + lack.reason());
        }
    }

    private void announce(Plan.Ready plan) {
        int total = plan.indices().values().stream().mapToInt(List::size).sum();
        String where = plan.indices().entrySet().stream()
                .map(share -> share.getValue().size() + " on " + share.getKey())
                .collect(joining(", "));
        relay.tell("this job asked for no GPUs, so took %s for its processors (%s); use -n for another number"
                .formatted(Text.gpus(total), where));
    }

    @Override
    public CompletableFuture<Void> releaseShares() {
        JobRecord record = withGpus().orElseThrow(this::noGpus);
        if (record.requested() || !record.onMotherSuperior()) {
            throw new Failure(
                    ExitCode.NOT_ALLOWED,
                    "these GPUs belong to job " + record.run().id() + " until it ends; end the job to free them");
        }
        return coordinator.release(record.run());
    }

    @Override
    public CompletableFuture<Void> changeMode(ComputeMode mode) {
        return coordinator
                .changeMode(withGpus().orElseThrow(this::noGpus), mode)
                .exceptionally(thrown -> {
                    throw new Failure(
                            ExitCode.FAILED,
                            Failure.within(thrown)
                                    .orElseThrow(() -> new CompletionException(thrown))
                                    .getMessage());
                });
    }

    @Override
    public CompletableFuture<Void> fence() {
        return share().thenAcceptAsync(
                        share -> {
                            if (node.settings().fence
                                    && (share.isPresent()
                                            || node.settings().unrequestedJobs != Settings.UnrequestedJobs.LEAVE)) {
                                fences.enclose(
                                        relay.process().id(),
                                        current().map(Job::id),
                                        share.map(Lease::gpus).orElse(List.of()));
                            }
                        },
                        thread);
    }

    private Failure noGpus() {
        String remedy = record().map(record -> systems.of(record.run()).howToAskForGpus() + ", or ")
                .orElse("");
        return new Failure(
                ExitCode.FAILED, "this job has no GPUs on this host; " + remedy + "lease some with gpu-free -n");
    }
}
