package org.gpulease.server.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.gpulease.api.Adoption;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Numbering;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Event;
import org.gpulease.lease.Holdings;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Tenure;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.core.Threads;
import org.gpulease.server.jobs.JobRecord.Stage;
import org.gpulease.server.session.Node;

/**
 * This host's part in every job: it carries out {@link Order}s, from its own coordinator or a peer's. A job's record
 * is stored before its lease and deleted after it, and its variables exist only while the lease does.
 */
final class LocalHost {
    /** Longer than a coordinator waits for all of its reservations. */
    private static final Duration RESERVATION_KEPT = Duration.ofSeconds(25);

    private final Node node;
    private final JobFiles files;
    private final Offers offers;
    private final Capacity capacity;
    private final Liveness liveness;
    private final Executor thread;
    private final Turns turns;
    private final Strays strays;
    private final Fences fences;
    private final BatchSystems systems;

    /** By job id: modes asked for before the job's hook ran here, which may be as late as its first step. */
    private final Map<String, ComputeMode> earlyModes = new ConcurrentHashMap<>();

    LocalHost(Node node, JobFiles files, Capacity capacity, BatchSystems systems, Fences fences, Executor thread) {
        this.fences = fences;
        this.strays = new Strays(node, files, systems);
        node.conductor().listen(strays);
        this.node = node;
        this.files = files;
        this.offers = new Offers(node);
        this.capacity = capacity;
        this.systems = systems;
        this.liveness = new Liveness(systems);
        this.thread = thread;
        this.turns = new Turns(thread);
        node.conductor().listen(offers);
    }

    /** Never fails with a {@link Failure}: that becomes the answer's problem. */
    CompletableFuture<Answer> carryOut(Order order) {
        CompletableFuture<Answer> answer =
                switch (order.action()) {
                    case OFFER ->
                        node.hardware()
                                .usable()
                                .thenCompose(usable -> sweep())
                                .thenComposeAsync(swept -> offers.make(order), thread);
                    case END ->
                        turns.take(
                                        order.run().id(),
                                        () -> recordFor(order).isPresent()
                                                ? finish(order.run().id())
                                                : completedFuture(""))
                                .thenApply(Answer::noting);
                    default -> turns.take(order.run().id(), () -> change(order)).thenApply(done -> Answer.DONE);
                };
        return answer.exceptionally(thrown -> Answer.failed(Failure.within(thrown)
                .orElseThrow(() -> new CompletionException(thrown))
                .getMessage()));
    }

    private Optional<JobRecord> recordFor(Order order) {
        return files.find(order.run().id()).filter(record -> record.run().sameAs(order.run()));
    }

    private CompletableFuture<Void> change(Order order) {
        Optional<JobRecord> known = recordFor(order);
        return switch (order.action()) {
            case RESERVE -> reserve(order, known);
            case CONFIRM ->
                confirm(
                        order.terms(),
                        known.filter(record -> record.stage() != Stage.NO_GPUS && record.stamp() == order.stamp())
                                .orElseThrow(() -> new Failure(
                                        ExitCode.NONE_FREE, "its reservation lapsed before it was confirmed")));
            case RELEASE ->
                known.filter(record -> record.stamp() <= order.stamp())
                        .map(this::release)
                        .orElseGet(Threads::done);

            case MODE -> changeMode(order, known);
            case OFFER, END -> throw new IllegalArgumentException(order.action() + " has an answer of its own");
        };
    }

    /** Records a run on its mother superior. */
    CompletableFuture<Void> begin(JobRun run) {
        return turns.take(
                run.id(),
                () -> finish(run.id())
                        .thenRunAsync(
                                () -> files.saveIfPossible(liveness.noticed(JobRecord.of(run, run.motherSuperior()))),
                                thread));
    }

    private CompletableFuture<Void> reserve(Order order, Optional<JobRecord> known) {
        String id = order.run().id();
        if (files.find(id).filter(record -> record.stamp() > order.stamp()).isPresent()) {
            throw new Failure(
                    ExitCode.NONE_FREE,
                    "a later reservation for this job came first; if that recurs, set the nodes' clocks");
        }
        JobRecord record = liveness.noticed(known.orElse(JobRecord.of(order.run(), order.host())))
                .reserved(order);
        Threads.inBackground(Threads.delay(RESERVATION_KEPT).thenCompose(elapsed -> dropUnconfirmed(record)));
        return (known.isPresent() ? endLease(id) : finish(id))
                .thenRunAsync(() -> files.save(record), thread)
                .thenCompose(saved -> order.indices().isEmpty()
                        ? Threads.done()
                        : node.conductor()
                                .request(
                                        offers.request(order, order.indices().size(), order.indices()),
                                        Holdings.NONE,
                                        new CompletableFuture<Void>(),
                                        line -> {})
                                .thenRun(() -> {}));
    }

    private CompletableFuture<Void> confirm(Terms terms, JobRecord record) {
        return confirm(record, terms.fenced())
                .thenCompose(confirmed -> Optional.ofNullable(
                                earlyModes.remove(record.run().id()))
                        .map(mode -> changeMode(record, mode))
                        .orElseGet(Threads::done));
    }

    private CompletableFuture<Void> confirm(JobRecord record, boolean fenced) {
        return share(record.run())
                .thenAcceptAsync(
                        lease -> {
                            Numbering numbering = fenced || node.settings().fence
                                    ? node.hardware().numbering().behindFence()
                                    : node.hardware().numbering();
                            fences.update(
                                    record.run().id(), lease.map(Lease::gpus).orElse(List.of()));
                            files.saveVariables(
                                    record.run(),
                                    lease.map(held -> numbering.value(held.gpus(), true))
                                            .orElse("-1"));
                            files.save(record.at(Stage.CONFIRMED));
                            offers.leaveQueue(record.run());
                        },
                        thread);
    }

    /** Gives up what a try reserved, unless it was confirmed or another has followed it. */
    CompletableFuture<Void> dropUnconfirmed(JobRecord tried) {
        return turns.take(
                tried.run().id(),
                () -> files.find(tried.run().id())
                        .filter(record -> record.stage() != Stage.CONFIRMED
                                && record.stamp() == tried.stamp()
                                && record.run().sameAs(tried.run()))
                        .map(this::release)
                        .orElseGet(Threads::done));
    }

    /** Only the mother superior keeps a record of a job without GPUs. */
    private CompletableFuture<Void> release(JobRecord record) {
        if (!record.onMotherSuperior()) {
            return forget(record.run().id());
        }
        files.saveIfPossible(record.at(Stage.NO_GPUS));
        return endLease(record.run().id());
    }

    /** Ends whichever run of the job is here. */
    CompletableFuture<String> end(String jobId) {
        earlyModes.remove(jobId);
        return turns.take(jobId, () -> finish(jobId));
    }

    CompletableFuture<String> endIf(String jobId, Predicate<JobRecord> condition) {
        return turns.take(
                jobId, () -> files.find(jobId).filter(condition).isPresent() ? finish(jobId) : completedFuture(""));
    }

    /**
     * Leases GPUs to a job that already runs on them, in the mode that they have.
     *
     * @return false if the job is known here, or someone has leased one of them
     */
    CompletableFuture<Boolean> keep(Adoption adoption) {
        // One that has ended meanwhile is then never found alive.
        ProcessId parent = adoption.supervisor().stream()
                .boxed()
                .flatMap(pid -> new ProcSnapshot().stat(pid).stream())
                .map(Stat::id)
                .findFirst()
                .orElse(new ProcessId(1, 0));
        JobRun run = JobRun.of(adoption.job(), parent);
        return turns.take(run.id(), () -> {
            boolean isSupervised = adoption.supervisor().isPresent()
                    && files.all().stream()
                            .anyMatch(other -> other.run().parent().equals(parent));
            if (isSupervised || files.find(run.id()).isPresent()) {
                return completedFuture(false);
            }
            JobRecord record = JobRecord.ofRunning(run, true).at(Stage.RESERVED);
            files.save(record);
            var lease = new Lease(
                    run.owner().leaseId(),
                    run.user(),
                    run.owner(),
                    adoption.gpus(),
                    Optional.empty(),
                    Optional.empty(),
                    node.clock().now(),
                    Tenure.PLAIN);
            return node.conductor()
                    .keep(lease)
                    .thenComposeAsync(
                            kept -> (kept ? confirm(record, adoption.needsUuids()) : release(record))
                                    .thenApply(done -> kept),
                            thread);
        });
    }

    /** For a job that is over. Gives what its owner should know about its GPUs. */
    private CompletableFuture<String> finish(String jobId) {
        return files.find(jobId)
                .filter(record -> record.stage() == Stage.CONFIRMED)
                .map(record -> share(record.run())
                        .thenCompose(lease ->
                                lease.map(held -> strays.clear(record, held)).orElse(completedFuture(""))))
                .orElse(completedFuture(""))
                .thenComposeAsync(note -> forget(jobId).thenApply(forgotten -> note), thread);
    }

    private CompletableFuture<Void> forget(String jobId) {
        files.find(jobId).ifPresent(record -> files.saveIfPossible(record.at(Stage.NO_GPUS)));
        return endLease(jobId).thenRunAsync(() -> files.delete(jobId), thread);
    }

    private CompletableFuture<Void> endLease(String jobId) {
        files.deleteVariables(jobId);
        fences.update(jobId, List.of());
        return node.conductor().apply(new Event.Ended(new Owner.Job(jobId).leaseId()));
    }

    private CompletableFuture<Void> changeMode(Order order, Optional<JobRecord> known) {
        JobRun run = order.run();
        ComputeMode mode = order.terms().computeMode().orElseThrow();
        if (!systems.hasParent(run, BatchSystem.Parent.SHARED)) {
            return known.map(record -> changeMode(record, mode)).orElseGet(Threads::done);
        }
        // Each host has a run of its own.
        Optional<JobRecord> here = files.find(run.id())
                .filter(record -> record.stage() == Stage.CONFIRMED
                        && record.run().system().equals(run.system()));
        if (here.isEmpty()) {
            earlyModes.put(run.id(), mode);
        }
        return here.map(record -> changeMode(record, mode)).orElseGet(Threads::done);
    }

    private CompletableFuture<Void> changeMode(JobRecord record, ComputeMode mode) {
        return share(record.run())
                .thenCompose(lease -> lease.map(held -> node.conductor().changeMode(held, mode))
                        .orElseGet(Threads::done));
    }

    CompletableFuture<Optional<Lease>> share(JobRun run) {
        return node.conductor().query(table -> table.lease(run.owner().leaseId()));
    }

    /** Ends the jobs that the batch system no longer has: it skips epilogues in several cases. */
    CompletableFuture<Void> sweep() {
        return Threads.on(
                thread,
                () -> Threads.all(files.all().stream()
                        .filter(record -> !record.seen() || liveness.isOver(record))
                        .map(record -> checkOn(record.run().id()))));
    }

    private CompletableFuture<Void> checkOn(String jobId) {
        return turns.take(jobId, () -> {
            Optional<JobRecord> record = files.find(jobId);
            record.map(liveness::noticed)
                    .filter(now -> !now.equals(record.get()))
                    .ifPresent(files::saveIfPossible);
            return record.filter(liveness::isOver).isPresent() ? finish(jobId).thenRun(() -> {}) : Threads.done();
        });
    }

    /** Completes once the scheduler has been told of what has changed so far. */
    CompletableFuture<Void> reported() {
        return node.conductor().query(table -> true).thenCompose(applied -> capacity.flush());
    }
}
