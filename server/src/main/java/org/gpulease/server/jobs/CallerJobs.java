package org.gpulease.server.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.gpulease.api.Adoption;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.Jobs;
import org.gpulease.api.Leases;
import org.gpulease.api.Numbering;
import org.gpulease.api.Text;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Event;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.job.Demand;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRequest;
import org.gpulease.lease.job.JobResult;
import org.gpulease.lease.job.JobRun;
import org.gpulease.server.session.Node;
import org.gpulease.server.session.Relay;
import org.gpulease.server.threads.Threads;

/**
 * {@link Jobs} for one caller.
 *
 * @param inFence the fence that the caller was in as it asked
 */
record CallerJobs(
        JobService service,
        LocalHost local,
        Node node,
        BatchSystems systems,
        JobFiles files,
        Executor thread,
        Relay relay,
        Fences fences,
        Optional<Fences.Member> inFence)
        implements Jobs {
    private static final Duration PAUSE = Duration.ofMillis(200);

    @Override
    public CompletableFuture<Void> start(Job job, Map<String, Demand> shares, Optional<ComputeMode> mode) {
        // With no GPU in the scheduler's own device cgroup, there is nothing to fence and nothing to open later.
        boolean ours = !shares.isEmpty()
                || (node.settings().unrequestedJobs != Settings.UnrequestedJobs.LEAVE && !relay.isFenced());
        return start(
                BatchSystems.runOf(job, parent()),
                shares,
                mode,
                false,
                ours ? Adoption.Fence.OURS : Adoption.Fence.NONE);
    }

    @Override
    public CompletableFuture<Void> adopt(Adoption adoption, Optional<ComputeMode> mode) {
        // A parent that serves all jobs cannot tell a job's runs apart, so then the hook itself does.
        JobRun run = BatchSystems.runOf(
                adoption.job(),
                adoption.supervisor().isPresent() ? parent() : relay.process().id());
        var share = Demand.of(adoption.indices(), false);
        var started = start(run, Map.of(run.motherSuperior(), share), mode, adoption.needsUuids(), adoption.fence());
        return adoption.elsewhere().isEmpty()
                ? started
                : started.thenRunAsync(
                        () -> systems.publish(
                                run,
                                files.find(run.id()).filter(JobRecord::fenced).isPresent()
                                        ? adoption.numbersByHost()
                                        : adoption.indicesByHost()),
                        thread);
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
            JobRun run,
            Map<String, Demand> shares,
            Optional<ComputeMode> mode,
            boolean needsUuids,
            Adoption.Fence kind) {
        if (!relay.isAdmin() && !(isHookOf(run) && run.user().equals(relay.user()))) {
            return notAHook();
        }
        if (files.find(run.id())
                .filter(other -> !other.run().system().equals(run.system())
                        || !(relay.isAdmin() || other.run().user().equals(run.user())))
                .isPresent()) {
            return failedFuture(Failure.noneFree(
                    "another job with the id " + run.id() + " runs on this node; try again when it has ended"));
        }
        // The driver makes the device files as it starts. A job without GPUs does not wait for that.
        return (shares.isEmpty() ? Threads.done() : node.hardware().settled())
                .thenComposeAsync(
                        settled -> {
                            boolean canFence = kind == Adoption.Fence.SCHEDULERS
                                    || (kind == Adoption.Fence.OURS && fences.canFence(run));
                            return CompletableFuture.allOf(local.ask(
                                    new JobRequest.Start(run, shares, mode, needsUuids || relay.isFenced(), canFence)));
                        },
                        thread);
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
        Optional<JobRecord> known = files.find(jobId);
        if (!relay.isAdmin() && known.filter(record -> !isHookOf(record.run())).isPresent()) {
            return notAHook();
        } else if (!Job.isId(jobId) || !(relay.isAdmin() || known.isPresent())) {
            return Threads.done();
        }
        return local.ask(new JobRequest.End(jobId))
                .thenComposeAsync(ended -> sumUp((JobResult.Done) ended, known), thread);
    }

    private CompletableFuture<Void> sumUp(JobResult.Done ended, Optional<JobRecord> job) {
        ended.notes().forEach(note -> relay.tell("a GPU failed during this job, so check its results: " + note));
        return job.isPresent() && node.settings().jobSummary
                ? service.summary.apply(job.get(), thread).thenAcceptAsync(relay::print, thread)
                : Threads.done();
    }

    private static CompletableFuture<Void> notAHook() {
        return failedFuture(
                Failure.notAllowed("only the batch system's hooks may start or end a job; use gpu-free to lease GPUs"));
    }

    @Override
    public Optional<Job> current() {
        return record().map(record -> BatchSystems.jobOf(record.run()));
    }

    private Optional<JobRecord> record() {
        Stream<JobRecord> supervised = files.all().stream()
                .filter(record -> systems.isSupervised(record.run())
                        && relay.lineage().contains(record.run().parent()));
        Stream<JobRecord> named = systems.all().stream()
                .flatMap(system -> system
                        .jobNamedBy(relay)
                        .flatMap(files::find)
                        .filter(record -> record.run().system().equals(system.name()))
                        .stream());
        return inFence.map(member -> member.jobId().flatMap(files::find).stream())
                .orElseGet(() -> Stream.concat(supervised, named))
                .filter(record -> record.run().user().equals(relay.user()))
                .findFirst();
    }

    @Override
    public void allowLeaseFromNode() {
        requireSiteAllows();
        if (relay.isFenced() && inFence.isEmpty()) {
            throw new Failure(
                    ExitCode.NOT_ALLOWED,
                    "a cgroup keeps this process from the node's GPUs; submit a job that asks for GPUs, or in a job call gpu-free with no options");
        }
    }

    private void requireSiteAllows() {
        for (BatchSystem system : systems.all()) {
            if (!node.settings().lendGpus && system.ownsGpus()) {
                throw Failure.notAllowed(system.name() + " hands out this node's GPUs; " + system.howToAskForGpus());
            }
        }
        if (node.settings().unrequestedJobs == Settings.UnrequestedJobs.FORBID) {
            record().map(record -> systems.of(record.run()))
                    .or(() -> systems.all().stream()
                            .filter(system -> system.jobNamedBy(relay).isPresent())
                            .findFirst())
                    .ifPresent(system -> {
                        throw Failure.notAllowed(
                                "at this site a job must ask for its GPUs; " + system.howToAskForGpus());
                    });
        }
    }

    private Optional<JobRecord> withGpus() {
        return record().filter(record -> record.stage() == JobRecord.Stage.CONFIRMED);
    }

    @Override
    public CompletableFuture<Optional<Lease>> share() {
        // Every lease comes this way, so it goes straight to the conductor and never waits for the jobs thread.
        return service.caughtUp.thenCompose(done -> withGpus()
                .map(record -> node.hardware().settled().thenCompose(settled -> local.share(record.run())))
                .orElse(completedFuture(Optional.empty())));
    }

    @Override
    public CompletableFuture<Lease> takeShares(Leases.Spec spec) {
        requireSiteAllows();
        relay.issueTicket(spec.patience());
        JobRun run = record().orElseThrow(this::noGpus).run();
        var taken = new CompletableFuture<Void>();
        keepTrying(run, spec, false, taken);
        return taken.thenComposeAsync(done -> share(), thread)
                .thenApplyAsync(share -> share.orElseThrow(this::noGpus), thread);
    }

    /** A loop that leaves no chain of futures behind it, since it may run for days. */
    private void keepTrying(JobRun run, Leases.Spec spec, boolean waited, CompletableFuture<Void> taken) {
        Threads.inBackground(local.ask(new JobRequest.Take(run, spec.filter(), spec.mode(), relay.since(), waited))
                .thenApplyAsync(result -> isTaken(run, result, spec, waited), thread)
                .handleAsync(
                        (isTaken, thrown) -> {
                            if (thrown != null && !(waited && mayWait(spec) && isTemporary(thrown))) {
                                taken.completeExceptionally(thrown);
                            } else if (thrown == null && isTaken) {
                                taken.complete(null);
                            } else {
                                Threads.whenDone(Threads.delay(PAUSE), () -> keepTrying(run, spec, true, taken));
                            }
                            return true;
                        },
                        thread));
    }

    /** A caller that is already waiting outlasts such a failure, as when another host restarts. */
    private static boolean isTemporary(Throwable thrown) {
        return Failure.within(thrown)
                .filter(failure -> failure.code() == ExitCode.NONE_FREE)
                .isPresent();
    }

    private boolean mayWait(Leases.Spec spec) {
        return !relay.gone().isDone()
                && relay.timeLeft(spec).filter(Duration::isNegative).isEmpty();
    }

    /** Tells the caller how a try went, and throws if it fell short and the caller may not wait. */
    private boolean isTaken(JobRun run, JobResult result, Leases.Spec spec, boolean waited) {
        if (result instanceof JobResult.Lacking lacking) {
            if (!mayWait(spec)) {
                throw Failure.noneFree("cannot have %s; wait longer, or %s so that the job starts when they are free"
                        .formatted(lacking.what(), systems.of(run).howToAskForGpus()));
            } else if (!waited) {
                relay.tellOfWait("waiting for " + lacking.what());
            }
            return false;
        } else if (result instanceof JobResult.Granted granted) {
            int total = granted.indices().values().stream().mapToInt(List::size).sum();
            String where = granted.indices().entrySet().stream()
                    .map(share -> share.getValue().size() + " on " + share.getKey())
                    .collect(joining(", "));
            relay.tell("this job asked for no GPUs, so took %s for its processors (%s); use -n for another number"
                    .formatted(Text.gpus(total), where));
        }
        return true;
    }

    @Override
    public CompletableFuture<Map<String, String>> enter(String jobId) {
        return new JobEntry(service, relay).enter(jobId, current());
    }

    @Override
    public CompletableFuture<Void> releaseShares() {
        JobRecord record = withGpus().orElseThrow(this::noGpus);
        if (record.requested() || !record.onMotherSuperior()) {
            throw Failure.notAllowed(
                    "these GPUs belong to job " + record.run().id() + " until it ends; end the job to free them");
        }
        return CompletableFuture.allOf(local.ask(new JobRequest.Release(record.run())));
    }

    @Override
    public CompletableFuture<Void> changeMode(ComputeMode mode) {
        JobRecord record = withGpus().orElseThrow(this::noGpus);
        List<String> hosts = systems.hasRunOnEachHost(record.run())
                ? record.run().hosts().stream().map(JobRun.HostSlots::name).toList()
                : record.sharers();
        return CompletableFuture.allOf(local.ask(new JobRequest.ChangeMode(record, hosts, mode)));
    }

    @Override
    public CompletableFuture<Void> fence() {
        // A host where the job has no share has no record of it, so there the caller's word names the fence.
        Optional<String> jobId = current()
                .map(Job::id)
                .or(() -> systems.all().stream()
                        .flatMap(system -> system.jobNamedBy(relay).stream())
                        .filter(Job::isId)
                        .findFirst());
        return CompletableFuture.allOf(fences.enclose(relay.process().id(), new Fences.Member(relay.user(), jobId)));
    }

    @Override
    public CompletableFuture<Void> fence(StartingTask task) {
        var member = new Fences.Member(relay.user(), Optional.of(task.jobId()));
        return CompletableFuture.allOf(fences.enclose(task, member)
                .thenComposeAsync(joined -> fences.enclose(relay.process().id(), member), thread));
    }

    @Override
    public CompletableFuture<Fencing> agreeOnFencing(String jobId, List<String> hosts, String own) {
        return service.agreement.agree(jobId, hosts, own);
    }

    @Override
    public CompletableFuture<Lease> widenFence(Lease lease) {
        return inFence.map(member -> fences.widen(member, lease).thenApplyAsync(widened -> lease, thread))
                .orElse(completedFuture(lease));
    }

    @Override
    public Numbering numbering() {
        Optional<JobRecord> job = record().filter(JobRecord::fenced);
        List<Gpu> share =
                job.map(record -> fences.allowed().shareOf(record.run().id())).orElse(List.of());
        if (share.isEmpty()) {
            boolean denied =
                    relay.isFenced() && inFence.filter(fences.allowed()::isOpen).isEmpty();
            return denied
                    ? node.hardware().numbering().unsure()
                    : node.hardware().numbering();
        }
        // Where the fence is the scheduler's, a task may have only some of its job's GPUs.
        // One that opened none as it asked may have taken the job's share since.
        boolean opensShare = inFence.filter(fences.allowed()::isWidened).isEmpty()
                && (relay.opens(share.size()) || (inFence.isPresent() && relay.opens(0)));
        return opensShare ? Numbering.within(share) : Numbering.within(share).unsure();
    }

    private Failure noGpus() {
        String remedy = record().map(record -> systems.of(record.run()).howToAskForGpus() + ", or ")
                .orElse("");
        return new Failure("this job has no GPUs on this host; " + remedy + "lease some with gpu-free -n");
    }
}
