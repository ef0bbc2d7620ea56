package org.gpulease.server.owners;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpulease.lease.Event;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Holdings;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.holders.Call;
import org.gpulease.node.holders.Calls;
import org.gpulease.node.holders.ReuseCheck;
import org.gpulease.node.holders.Review;
import org.gpulease.node.holders.Verdict;
import org.gpulease.node.proc.ExitWatch;
import org.gpulease.node.proc.PidCache;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.hardware.Hardware;
import org.gpulease.server.threads.Threads;

/**
 * The thread that watches the processes that hold leases. It ends a lease when they have gone, and tells the table
 * which leases a waiter may reuse. Every question is answered after all exits so far are dealt with.
 */
public final class Owners implements Conductor.Listener {
    private static final Duration IDLE = Duration.ofHours(1);

    /** A script may start thousands that wait to borrow its lease. The rest are looked at as these are served. */
    private static final int MOST_BORROWERS = 16;

    /**
     * Where a call stands.
     *
     * @param pool the {@code gpulease run} lease that it is beneath
     */
    public record Standing(Owner.Program owner, Optional<String> pool, Holdings holdings) {}

    private final Conductor conductor;
    private final Hardware hardware;
    private final Duration linger;
    private final ExitWatch exits = new ExitWatch();
    private final PidCache pidCache = new PidCache();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Executor thread = task -> {
        tasks.add(task);
        exits.wake();
    };
    private final Map<String, Tracked> tracked = new LinkedHashMap<>();

    private final Calls calls = new Calls();

    /** The calls that a lease concerns, or may come to, oldest first. */
    private final Set<PendingCall> relatives = new LinkedHashSet<>();

    private boolean stopped;

    public Owners(Conductor conductor, Hardware hardware, Duration linger) {
        this.conductor = conductor;
        this.hardware = hardware;
        this.linger = linger;
    }

    public void start() {
        Threads.start("owners", () -> {
            while (!stopped) {
                watch(tasks.isEmpty() ? untilDue() : Duration.ZERO);
                Runnable task = tasks.poll();
                if (task != null) {
                    task.run();
                }
            }
            exits.watchOnly(Set.of());
        });
    }

    public void stop() {
        thread.execute(() -> stopped = true);
    }

    @Override
    public void granted(Lease lease) {
        if (lease.owner() instanceof Owner.Program owner) {
            track(lease, PidCache.markNow(owner.custody().call()));
        }
    }

    /** The moment of its grant is not stored. That of its call is no later. */
    @Override
    public void recovered(Lease lease) {
        if (lease.owner() instanceof Owner.Program owner) {
            track(lease, owner.custody().call());
        }
    }

    private void track(Lease lease, ProcessId grant) {
        thread.execute(() -> {
            pidCache.follow(grant);
            tracked.putIfAbsent(lease.id(), new Tracked(lease, grant, linger));
        });
    }

    @Override
    public void updated(Lease lease) {
        thread.execute(() -> Optional.ofNullable(tracked.get(lease.id())).ifPresent(one -> one.follow(lease)));
    }

    @Override
    public void ended(Lease lease) {
        thread.execute(() -> tracked.remove(lease.id()));
    }

    @Override
    public void observed(GpuStatus status) {
        // On a shared GPU a process may be another lease's.
        List<String> held = status.leases().stream()
                .filter(lease -> lease.owner() instanceof Owner.Program
                        && !lease.tenure().shared())
                .map(Lease::id)
                .toList();
        if (!held.isEmpty()) {
            thread.execute(() -> review(held.stream()
                    .flatMap(id -> Stream.ofNullable(tracked.get(id)))
                    .filter(one -> one.noteProcesses(status.gpu(), status.processes()))
                    .toList()));
        }
    }

    /** Completes once the table has been told of every lease whose processes have gone. */
    public CompletableFuture<Void> caughtUp() {
        return ask(() -> true).thenRun(() -> {});
    }

    /** Takes note of a call until {@link #depart}. */
    public CompletableFuture<Standing> arrive(PendingCall pending) {
        Call call = pending.call();
        return Threads.on(thread, () -> {
            calls.add(call);
            watch(Duration.ZERO);
            // The call may account for a process that was taken for another lease's.
            review(tracked.values().stream()
                    .filter(one -> call.lineage().stream().anyMatch(one::awaits))
                    .toList());
            List<Gpu> own = concerning(call).stream()
                    .filter(one -> call.follows(one.lease()))
                    .flatMap(one -> one.lease().gpus().stream())
                    .toList();
            if (own.isEmpty()) {
                return completedFuture(standingOf(pending));
            }
            // Whether those are in use decides, and the last program on them has probably only just left.
            return hardware.refresh(own)
                    .thenCompose(read -> conductor.query(table -> true))
                    .thenCompose(heard -> ask(() -> standingOf(pending)));
        });
    }

    private Standing standingOf(PendingCall pending) {
        Call call = pending.call();
        List<Tracked> concerned = concerning(call);
        if (!concerned.isEmpty() || call.workers().isPresent()) {
            relatives.add(pending);
            concerned.stream().filter(one -> call.follows(one.lease())).forEach(Tracked::stir);
            review(concerned.stream()
                    .filter(one -> relativesOf(one.lease()).contains(pending))
                    .toList());
        }
        return new Standing(
                call.ownerAfter(concerned.stream().map(Tracked::lease).toList()),
                poolAbove(call.lineage(), call.owner().uid(), pending.requestId()),
                pending.holdings());
    }

    public void depart(PendingCall pending) {
        Call call = pending.call();
        thread.execute(() -> {
            calls.remove(call);
            if (relatives.remove(pending)) {
                concerning(call).forEach(Tracked::lookSoon);
            }
        });
    }

    public CompletableFuture<Boolean> isBeneathRun(List<ProcessId> lineage, int uid) {
        return ask(() -> poolAbove(lineage, uid, "").isPresent());
    }

    /** The user's leases that are kept by the first of these processes to keep any. */
    public CompletableFuture<List<Lease>> heldByNearest(List<ProcessId> lineage, int uid) {
        return ask(() -> {
            List<Lease> held = nearest(lineage, one -> one.owner().uid() == uid);
            // A pool's leases are meant, rather than the pool that they came from.
            return held.stream()
                    .filter(lease ->
                            held.stream().noneMatch(inner -> inner.pool().equals(Optional.of(lease.id()))))
                    .toList();
        });
    }

    /** Oldest first. */
    public CompletableFuture<List<Lease>> heldBy(int uid) {
        return ask(() -> tracked.values().stream()
                .filter(one -> one.owner().uid() == uid)
                .map(Tracked::lease)
                .toList());
    }

    private <T> CompletableFuture<T> ask(Supplier<T> question) {
        return CompletableFuture.supplyAsync(
                question,
                task -> thread.execute(() -> {
                    watch(Duration.ZERO);
                    task.run();
                }));
    }

    private Optional<String> poolAbove(List<ProcessId> lineage, int uid, String ownId) {
        return nearest(
                        lineage,
                        one -> one.owner().isPool()
                                && !one.lease().tenure().shared()
                                && one.owner().uid() == uid
                                && !one.lease().id().equals(ownId))
                .stream()
                .map(Lease::id)
                .reduce((outer, inner) -> inner);
    }

    private List<Lease> nearest(List<ProcessId> lineage, Predicate<Tracked> counts) {
        return lineage.stream()
                .map(process -> tracked.values().stream()
                        .filter(one -> counts.test(one) && one.isKeptBy(process))
                        .map(Tracked::lease)
                        .toList())
                .filter(leases -> !leases.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    private List<Tracked> concerning(Call call) {
        return tracked.values().stream()
                .filter(one -> call.concerns(one.lease()))
                .toList();
    }

    private List<PendingCall> relativesOf(Lease lease) {
        return Stream.concat(
                        relatives.stream().filter(pending -> pending.call().follows(lease)),
                        relatives.stream()
                                .filter(pending -> pending.call().concerns(lease))
                                .limit(MOST_BORROWERS))
                .distinct()
                .toList();
    }

    private Duration untilDue() {
        return tracked.values().stream()
                .flatMap(one -> one.nanosUntilDue().stream())
                .min(Long::compare)
                .map(nanos -> Duration.ofNanos(nanos).plusMillis(1))
                .orElse(IDLE);
    }

    private void watch(Duration longest) {
        exits.watchOnly(tracked.values().stream().flatMap(Tracked::watched).collect(toSet()));
        Set<ProcessId> exited = exits.await(longest);
        List<Tracked> toReview = new ArrayList<>();
        for (Tracked one : tracked.values()) {
            boolean changed = one.noteExits(exited);
            boolean due = one.nanosUntilDue().filter(nanos -> nanos <= 0).isPresent();
            if (due && (one.isEager() || one.lingers())) {
                Threads.inBackground(hardware.refresh(one.lease().gpus()));
            }
            if (changed
                    || (due && (one.needsPolling() || !relativesOf(one.lease()).isEmpty()))) {
                toReview.add(one);
            } else if (due) {
                one.lookLater();
            }
        }
        review(toReview);
    }

    private void review(List<Tracked> due) {
        if (due.isEmpty()) {
            return;
        }
        List<Lease> leases = tracked.values().stream().map(Tracked::lease).toList();
        var review = new Review(new ProcSnapshot(pidCache), leases, calls, linger);
        for (Tracked one : due) {
            Owner.Program before = one.owner();
            boolean lent = leases.stream()
                    .anyMatch(
                            inner -> inner.pool().equals(Optional.of(one.lease().id())));
            review(one, review, lent);
            if (one.watched().findAny().isEmpty()) {
                tracked.remove(one.lease().id());
                conductor.post(new Event.Ended(one.lease().id()));
            } else if (!isAlike(one.owner(), before)) {
                conductor.post(new Event.OwnerChanged(one.lease().id(), one.owner()));
            }
        }
    }

    private void review(Tracked one, Review review, boolean lent) {
        Verdict verdict = one.verdictOf(review);
        Lease lease = one.lease().withOwner(verdict.owner());
        boolean dormant = one.isDormant(verdict, lent);
        List<PendingCall> waiting = relativesOf(lease);
        Set<Stat> inTheWay = new LinkedHashSet<>();
        for (PendingCall pending : waiting) {
            ReuseCheck caller = review.seenBy(pending.call());
            boolean follows = pending.call().follows(lease);
            verdict = follows ? caller.withSigns(lease, verdict) : verdict;
            if (follows || caller.isAncestral(verdict)) {
                inTheWay.addAll(caller.inTheWay(verdict, !follows));
            }
            if (pending.set(lease, caller.kindOf(lease, verdict, dormant))) {
                conductor.post(new Event.HoldingsChanged(pending.requestId(), pending.holdings()));
            }
        }
        one.accept(verdict, Optional.of(List.copyOf(inTheWay)).filter(any -> !waiting.isEmpty()));
    }

    /** A script's children come and go, which is not worth storing each time. */
    private static boolean isAlike(Owner.Program one, Owner.Program other) {
        return one.withCustody(one.custody().withHolders(other.custody().holders()))
                .equals(other);
    }
}
