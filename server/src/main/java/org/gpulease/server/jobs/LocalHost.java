package org.gpulease.server.jobs;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.gpulease.api.Numbering;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Event;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Holdings;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Request;
import org.gpulease.lease.job.Answer;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRequest;
import org.gpulease.lease.job.JobResult;
import org.gpulease.lease.job.JobRun;
import org.gpulease.lease.job.JobStep;
import org.gpulease.lease.job.Order;
import org.gpulease.peer.Message;
import org.gpulease.peer.PeerClient;
import org.gpulease.server.session.Node;
import org.gpulease.server.threads.Threads;

/** Carries out the protocol's {@link JobStep}s with this host's files, lease table and peers. For the jobs thread. */
final class LocalHost {
    private final Node node;
    private final JobFiles files;
    private final BatchSystems systems;
    private final Fences fences;
    private final PeerClient peers;
    private final Executor thread;
    private final Capacity capacity;
    private final Offers offers;
    private final Strays strays;
    private final JobRunner runner;

    /** By job id: modes asked for before the job's hook ran here, which may be as late as its first step. */
    private final Map<String, ComputeMode> earlyModes = new ConcurrentHashMap<>();

    LocalHost(Node node, JobFiles files, BatchSystems systems, Fences fences, PeerClient peers, Executor thread) {
        this.node = node;
        this.files = files;
        this.systems = systems;
        this.fences = fences;
        this.peers = peers;
        this.thread = thread;
        capacity = new Capacity(systems, files);
        offers = new Offers(node, thread);
        strays = new Strays(node, files, systems, fences);
        runner = new JobRunner(node.settings(), this::perform, thread);
        runner.recover(files.all());
        List.of(strays, offers, capacity).forEach(node.conductor()::listen);
        Threads.inBackground(node.hardware()
                .settled()
                .thenCompose(settled -> node.conductor().query(table -> {
                    capacity.begin(table);
                    return true;
                })));
    }

    /** For any thread. */
    CompletableFuture<JobResult> ask(JobRequest request) {
        if (request instanceof JobRequest.End end) {
            earlyModes.remove(end.jobId());
        }
        return runner.ask(request);
    }

    /** The future gives an {@link Answer} only for a step that has more to tell than a failure. */
    private CompletableFuture<?> perform(JobStep step) {
        if (step instanceof JobStep.Sleep sleep) {
            return Threads.delay(sleep.time());
        } else if (step instanceof JobStep.Send send) {
            return peers.ask(send.order().host(), new Message.JobOrder(send.order()), Answer.class, Order.TIMEOUT)
                    .thenApplyAsync(answer -> answer.from(send.order().host()), thread);
        } else if (step instanceof JobStep.Offer offer) {
            return node.hardware()
                    .usable()
                    .thenComposeAsync(usable -> sweep(), thread)
                    .thenComposeAsync(
                            swept -> offers.make(
                                    offer.order(), fences.canFence(offer.order().run())),
                            thread);
        } else if (step instanceof JobStep.Enter enter) {
            return node.conductor()
                    .keep(enter.lease())
                    .thenApplyAsync(kept -> Answer.noting(kept ? "" : "taken"), thread);
        } else if (step instanceof JobStep.EndStrays end) {
            return share(end.record().run()).thenComposeAsync(lease -> strays.clear(end.record(), lease), thread);
        } else if (step instanceof JobStep.Acquire acquire) {
            Request request = offers.request(acquire.order());
            return node.conductor().request(request, Holdings.NONE, new CompletableFuture<Void>(), line -> {});
        } else if (step instanceof JobStep.Activate activate) {
            return share(activate.record().run())
                    .thenComposeAsync(lease -> activate(activate.record(), lease, activate.needsUuids()), thread);
        } else if (step instanceof JobStep.Revoke revoke) {
            files.deleteVariables(revoke.jobId());
            return fences.close(revoke.jobId())
                    .thenComposeAsync(
                            closed -> node.conductor().apply(new Event.Ended(new Owner.Job(revoke.jobId()).leaseId())),
                            thread);
        } else if (step instanceof JobStep.SetJobMode set) {
            return setMode(set.run(), set.mode());
        } else if (step instanceof JobStep.ReportCapacity) {
            return node.conductor().query(table -> true).thenComposeAsync(applied -> capacity.flush(), thread);
        } else if (step instanceof JobStep.Store store) {
            store(store.record());
        } else if (step instanceof JobStep.Delete delete) {
            files.delete(delete.jobId());
        } else {
            var publish = (JobStep.Publish) step;
            systems.publish(publish.run(), publish.indices());
        }
        return Threads.done();
    }

    /** Stores the record, adding whether the batch system has been seen to have the job. The protocol ignores that. */
    private void store(JobRecord record) {
        Optional<JobRecord> earlier =
                files.find(record.run().id()).filter(other -> other.run().sameAs(record.run()));
        boolean seen = earlier.filter(JobRecord::seen).isPresent()
                || ((earlier.isEmpty() || record.stage() == JobRecord.Stage.RESERVED) && systems.isNewlySeen(record));
        JobRecord marked = seen ? record.asSeen() : record;
        if (record.stage() == JobRecord.Stage.NO_GPUS) {
            files.saveIfPossible(marked);
        } else {
            files.save(marked);
        }
    }

    private CompletableFuture<Void> activate(JobRecord record, Optional<Lease> lease, boolean needsUuids) {
        JobRun run = record.run();
        List<Gpu> share = lease.map(Lease::gpus).orElse(List.of());
        Numbering host = node.hardware().numbering();
        files.saveVariables(run, share, record.fenced() ? Numbering.within(share) : needsUuids ? host.unsure() : host);
        offers.leaveQueue(run);
        Optional<ComputeMode> early = Optional.ofNullable(earlyModes.remove(run.id()));
        return fences.open(run.id(), share)
                .thenComposeAsync(
                        opened -> early.map(mode -> changeMode(lease, mode)).orElseGet(Threads::done), thread);
    }

    private CompletableFuture<Void> setMode(JobRun run, ComputeMode mode) {
        boolean ownRuns = systems.hasRunOnEachHost(run);
        if (files.find(run.id())
                .filter(record -> ownRuns
                        ? record.stage() == JobRecord.Stage.CONFIRMED
                                && record.run().system().equals(run.system())
                        : record.run().sameAs(run))
                .isPresent()) {
            return share(run).thenComposeAsync(lease -> changeMode(lease, mode), thread);
        } else if (ownRuns) {
            earlyModes.put(run.id(), mode);
        }
        return Threads.done();
    }

    private CompletableFuture<Void> changeMode(Optional<Lease> lease, ComputeMode mode) {
        return lease.map(held -> node.conductor().changeMode(held, mode)).orElseGet(Threads::done);
    }

    /** For any thread. */
    CompletableFuture<Optional<Lease>> share(JobRun run) {
        return node.conductor().query(table -> table.lease(run.owner().leaseId()));
    }

    /** Ends the jobs that the batch system no longer has: it skips epilogues in several cases. */
    CompletableFuture<Void> sweep() {
        files.all().stream().filter(systems::isNewlySeen).forEach(record -> files.saveIfPossible(record.asSeen()));
        return dropIf(systems::isOver);
    }

    CompletableFuture<Void> dropIf(Predicate<JobRecord> isOver) {
        return Threads.all(files.all().stream().filter(isOver).map(record -> ask(new JobRequest.Drop(record))));
    }
}
