package org.gpulease.server.session;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.gpulease.api.Describe;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.Jobs;
import org.gpulease.api.Leases;
import org.gpulease.api.NodeStatus;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Event;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Request;
import org.gpulease.node.holders.Call;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.owners.Owners;
import org.gpulease.server.owners.PendingCall;
import org.gpulease.server.threads.Threads;

/** {@link Leases} for one caller. */
public final class CallerLeases implements Leases {
    /** For what follows an answer from the conductor, and may be slow, as formatting a long queue is. */
    private static final Executor OFF_CONDUCTOR = Threads.pool("answers", 2);

    private static final int LONGEST_VALUE = 4096;

    private final Node node;
    private final Relay relay;
    private final Jobs jobs;
    private final SiteLimits limits;

    public CallerLeases(Node node, Relay relay, Jobs jobs) {
        this.node = node;
        this.relay = relay;
        this.jobs = jobs;
        this.limits = new SiteLimits(node.settings(), relay);
    }

    @Override
    public CompletableFuture<Lease> take(Recipient recipient, Spec spec) {
        var pending = new PendingCall(relay.requestId(), call(relay.processes(), recipient));
        relay.issueTicket(spec.patience());
        CompletableFuture<Lease> lease = node.hardware()
                .usable()
                .thenCompose(usable -> spec.patience().isPresent() ? node.catchUp() : Threads.done())
                .thenCompose(fresh -> node.owners().arrive(pending))
                .thenCompose(standing -> {
                    // A job's share comes from the conductor, which must not go on to ask a batch system.
                    CompletableFuture<Optional<Lease>> found = jobs.share();
                    return found.thenComposeAsync(
                            share -> request(spec, standing, share.map(Lease::id)),
                            found.isDone() ? Runnable::run : OFF_CONDUCTOR);
                });
        Threads.whenDone(lease, () -> node.owners().depart(pending));
        return lease.thenApply(granted -> {
            List<Gpu> reused = pending.reusedOf(granted);
            if (!reused.isEmpty()) {
                relay.tell("no other GPU is free, so this is GPU "
                        + jobs.numbering().numbers(reused)
                        + " again; if your last use of it is not over, start each program with 'gpulease run' instead");
            }
            return granted;
        });
    }

    @Override
    public CompletableFuture<Void> awaitTurn(Lease share, Spec spec) {
        ProcSnapshot processes = relay.processes();
        if (processes.environment(relay.process().pid()).isRank()) {
            return Threads.done();
        }
        relay.issueTicket(spec.patience());
        String remedy = "; to give each task a GPU of its own, use gpu-free -n 1";
        var refusal = new CompletableFuture<Failure>();
        CompletableFuture<Void> turn = node.turns()
                .await(share, call(processes, new Recipient.CallingShell()), other -> {
                    String cause = "this job's GPUs, which another of its tasks has (" + other + ")";
                    refusal.complete(Failure.noneFree("cannot have " + cause + remedy));
                    if (!spec.patience().equals(Optional.of(Duration.ZERO))) {
                        relay.tellOfWait("waiting for " + cause + remedy);
                    }
                });
        Threads.whenDone(relay.gone(), () -> turn.cancel(false));
        relay.timeLeft(spec)
                .ifPresent(time -> Threads.unlessDoneIn(
                        time, turn, () -> Threads.inBackground(refusal.thenAccept(turn::completeExceptionally))));
        return turn;
    }

    private Call call(Processes processes, Recipient recipient) {
        String carried = relay.variable("CUDA_VISIBLE_DEVICES")
                .filter(value -> value.length() <= LONGEST_VALUE)
                .orElse("");
        Stat process = relay.process();
        Call call = recipient instanceof Recipient.CallingShell
                ? Call.ofReader(processes, process, carried, relay.uid())
                : Call.ofOwner(
                        processes,
                        process,
                        carried,
                        recipient instanceof Recipient.Pid named ? ownProcess(processes, named.pid()) : process,
                        relay.uid());
        return call.withFence(jobs.numbering().fence());
    }

    private Stat ownProcess(Processes processes, int pid) {
        Stat process = processes
                .stat(pid)
                .orElseThrow(
                        () -> new Failure("there is no process " + pid + "; give --pid one that runs, such as $$"));
        if (!processes.belongsTo(pid, relay.uid())) {
            throw Failure.notAllowed("process " + pid + " is another user's; give --pid one of your own");
        }
        return process;
    }

    private CompletableFuture<Lease> request(Spec spec, Owners.Standing standing, Optional<String> share) {
        Optional<String> pool = standing.pool().or(() -> share);
        if (pool.isEmpty()) {
            jobs.allowLeaseFromNode();
        }
        boolean waits = !spec.patience().equals(Optional.of(Duration.ZERO));
        var request = new Request(
                relay.requestId(),
                relay.user(),
                standing.owner(),
                spec.count(),
                spec.filter(),
                pool.isPresent()
                        ? spec.mode()
                        : spec.mode().or(() -> node.settings().modeFor(spec.count())),
                pool,
                jobs.current().map(Job::id),
                waits ? Request.Manner.WAIT : Request.Manner.NO_WAIT,
                relay.since(),
                pool.isPresent() ? spec.tenure() : limits.tenure(spec),
                pool.isPresent() ? Request.NO_QUOTA : limits.quota(),
                relay.cpus());
        CompletableFuture<Lease> lease =
                node.conductor().request(request, standing.holdings(), relay.gone(), relay::tellOfWait);
        if (waits) {
            relay.timeLeft(spec)
                    .ifPresent(time -> Threads.unlessDoneIn(
                            time, lease, () -> node.conductor().post(new Event.TimedOut(request.id()))));
        }
        return pool.isPresent() ? lease : lease.thenCompose(jobs::widenFence);
    }

    @Override
    public CompletableFuture<Boolean> isBeneathRun() {
        return node.owners().isBeneathRun(relay.lineage(), relay.uid());
    }

    @Override
    public CompletableFuture<List<Lease>> heldBy(OptionalInt pid) {
        List<ProcessId> processes = pid.isPresent()
                ? List.of(ownProcess(new ProcSnapshot(), pid.getAsInt()).id())
                : relay.lineage();
        return node.owners().heldByNearest(processes, relay.uid());
    }

    @Override
    public CompletableFuture<List<Lease>> own() {
        return node.owners().heldBy(relay.uid());
    }

    @Override
    public CompletableFuture<Void> release(Lease lease) {
        return node.conductor().apply(new Event.Ended(requireOwn(lease).id()));
    }

    @Override
    public CompletableFuture<Void> changeMode(Lease lease, ComputeMode mode) {
        if (lease.tenure().shared() && mode != ComputeMode.DEFAULT) {
            throw Failure.notAllowed("a shared GPU stays in default mode; lease one without --shared");
        }
        return node.hardware().usable().thenCompose(usable -> node.conductor().changeMode(requireOwn(lease), mode));
    }

    private Lease requireOwn(Lease lease) {
        if (lease.owner() instanceof Owner.Program owner && owner.uid() == relay.uid()) {
            return lease;
        }
        throw Failure.notAllowed(
                "that lease is held by " + Describe.holder(lease.user(), lease.owner()) + "; ask them to end it");
    }

    @Override
    public CompletableFuture<NodeStatus> status() {
        return node.settled()
                .thenCompose(done -> node.conductor().query(table -> GpuStatus.gpus(table.gpus())))
                .thenCompose(node.hardware()::refresh)
                .thenCompose(fresh -> node.lastKnown())
                .thenApplyAsync(status -> status, OFF_CONDUCTOR);
    }
}
