package org.gpulease.server.owners;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.gpulease.api.Describe;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.holders.Call;
import org.gpulease.node.holders.Calls;
import org.gpulease.node.holders.ReuseCheck;
import org.gpulease.node.holders.Review;
import org.gpulease.node.holders.Verdict;
import org.gpulease.node.proc.PidCache;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.threads.Threads;

/**
 * In a job, a plain gpu-free prints all of the job's GPUs. Tasks that run side by side would each open the first, so
 * they take turns. A turn is held as a lease is, but the table knows nothing of it: it keeps out only other turns.
 */
public final class ShareTurns implements Conductor.Listener {
    private static final Duration POLL = Duration.ofMillis(100);

    private final Duration linger;
    private final Executor thread = Threads.serial("turns");
    private final PidCache pidCache = new PidCache();
    private final Map<String, JobTurns> shares = new HashMap<>();

    /** The job's lease with a task as its owner, and the mark of when the task got it. */
    private record Turn(Lease lease, ProcessId grant) {}

    private record WaitingTask(Call call, Consumer<String> onWait, CompletableFuture<Void> answer) {}

    private static final class JobTurns {
        private final List<Turn> turns = new ArrayList<>();
        private final List<WaitingTask> waiters = new ArrayList<>();
        private final Lease lease;
        private long usedNanos;
        private boolean polling;

        JobTurns(Lease lease) {
            this.lease = lease;
        }
    }

    public ShareTurns(Duration linger) {
        this.linger = linger;
    }

    /**
     * Completes when it is the caller's turn. To give up, complete it otherwise.
     *
     * @param onWait hears who is in the way, if anyone is
     */
    public CompletableFuture<Void> await(Lease lease, Call call, Consumer<String> onWait) {
        var waiter = new WaitingTask(call, onWait, new CompletableFuture<>());
        thread.execute(() -> {
            JobTurns share = shares.computeIfAbsent(lease.id(), id -> new JobTurns(lease));
            share.usedNanos = share.waiters.isEmpty() ? System.nanoTime() : share.usedNanos;
            share.waiters.add(waiter);
            serve(share, List.of(waiter), true);
        });
        return waiter.answer();
    }

    @Override
    public void observed(GpuStatus status) {
        if (!status.processes().isEmpty()) {
            status.leases().stream()
                    .filter(lease -> lease.owner() instanceof Owner.Job)
                    .forEach(lease -> onShare(lease, share -> share.usedNanos = System.nanoTime()));
        }
    }

    @Override
    public void ended(Lease lease) {
        if (lease.owner() instanceof Owner.Job) {
            onShare(lease, share -> {
                shares.remove(lease.id());
                share.waiters.forEach(waiter -> waiter.answer().cancel(false));
            });
        }
    }

    private void onShare(Lease lease, Consumer<JobTurns> action) {
        thread.execute(() -> Optional.ofNullable(shares.get(lease.id())).ifPresent(action));
    }

    private void serve(JobTurns share, List<WaitingTask> waiters, boolean areNew) {
        var review = new Review(new ProcSnapshot(pidCache), List.of(), new Calls(), linger);
        Map<Turn, Verdict> verdicts = new HashMap<>();
        for (WaitingTask waiter : waiters) {
            Optional<Verdict> obstacle = List.copyOf(share.turns).stream()
                    .flatMap(turn -> {
                        Verdict verdict = verdicts.computeIfAbsent(
                                turn, same -> review.of(turn.lease(), turn.grant(), List.of()));
                        return obstructs(share, turn, verdict, waiter.call(), review.seenBy(waiter.call())).stream();
                    })
                    .findFirst();
            ProcessId grant = PidCache.markNow(waiter.call().relay());
            if (obstacle.isEmpty() && waiter.answer().complete(null)) {
                share.turns.add(new Turn(share.lease.withOwner(waiter.call().owner()), grant));
                share.usedNanos = System.nanoTime();
            } else if (areNew) {
                obstacle.ifPresent(
                        verdict -> waiter.onWait().accept(Describe.holder(share.lease.user(), verdict.owner())));
            }
        }
        share.waiters.removeIf(waiter -> waiter.answer().isDone());
        if (!share.waiters.isEmpty() && !share.polling) {
            share.polling = true;
            Threads.whenDone(
                    Threads.delay(POLL),
                    () -> thread.execute(() -> {
                        share.polling = false;
                        serve(share, List.copyOf(share.waiters), false);
                    }));
        }
    }

    /** The verdict, if the turn is in the caller's way. A turn that is over is forgotten. */
    private Optional<Verdict> obstructs(JobTurns share, Turn turn, Verdict verdict, Call call, ReuseCheck caller) {
        boolean own = call.follows(turn.lease().withOwner(verdict.owner()));
        if (!own && caller.isAncestral(verdict)) {
            return Optional.empty();
        }
        List<Stat> running = own ? caller.inTheWay(verdict, false) : verdict.holders();
        boolean over = running.isEmpty() && (own || verdict.living().isEmpty());
        // Only a script beside the caller is sure to end. Anything else may be a monitor, or an idle worker.
        boolean lapsed = !caller.isScriptBesideIt(verdict) && System.nanoTime() - share.usedNanos > linger.toNanos();
        if (over || lapsed) {
            share.turns.remove(turn);
            return Optional.empty();
        }
        return Optional.of(verdict);
    }
}
