package org.gpulease.server.owners;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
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
import org.gpulease.lease.Event;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Holdings;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Trail;
import org.gpulease.node.proc.Call;
import org.gpulease.node.proc.Census;
import org.gpulease.node.proc.ExitWatch;
import org.gpulease.node.proc.GrantReview;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.Threads;
import org.gpulease.server.hardware.Hardware;

/**
 * The thread that watches the processes that hold leases. It ends a lease when they have gone, and tells the table
 * which of a waiting shell's leases it has done with. Every question is answered after all exits so far are dealt with.
 */
public final class Owners implements Conductor.Listener {
    private static final Duration IDLE = Duration.ofHours(1);

    /**
     * Where a call stands.
     *
     * @param pool the {@code gpulease run} lease that it is beneath
     */
    public record Standing(Owner.Program owner, Optional<String> pool, Holdings holdings) {}

    private final Conductor conductor;
    private final Hardware hardware;
    private final ExitWatch exits = new ExitWatch();
    private final Census census = new Census();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Executor thread = task -> {
        tasks.add(task);
        exits.wake();
    };
    private final Map<String, Tracked> tracked = new LinkedHashMap<>();

    /**
     * Calls under way whose shell already holds a lease, or that carry a value. By identity, since a relay's second
     * try is an equal call that outlasts the first.
     */
    private final IdentityHashMap<Call, Asking> repeatCalls = new IdentityHashMap<>();

    private boolean stopped;

    private record Asking(String requestId, boolean beneathRun) {}

    public Owners(Conductor conductor, Hardware hardware) {
        this.conductor = conductor;
        this.hardware = hardware;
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
            track(lease, owner, Census.markNow(owner.trail().call()));
        }
    }

    /** The moment of its grant is not stored. That of its call is no later. */
    @Override
    public void recovered(Lease lease) {
        if (lease.owner() instanceof Owner.Program owner) {
            track(lease, owner, owner.trail().call());
        }
    }

    private void track(Lease lease, Owner.Program owner, ProcessId grant) {
        thread.execute(() -> {
            census.follow(grant);
            tracked.putIfAbsent(lease.id(), new Tracked(lease, owner, grant));
        });
    }

    @Override
    public void ended(Lease lease) {
        thread.execute(() -> tracked.remove(lease.id()));
    }

    /** A process on a leased GPU shows that the value was put to use. */
    @Override
    public void observed(GpuStatus status) {
        // Only leases that were there at the reading, and on a shared GPU the process may be another's.
        List<String> held = status.leases().stream().map(Lease::id).toList();
        if (!status.processes().isEmpty() && !status.isShared()) {
            thread.execute(() -> tracked.values().stream()
                    .filter(one -> held.contains(one.lease().id())
                            && one.ownerLives()
                            && !one.owner().trail().has(Trail.Sign.SEEN))
                    .forEach(one -> {
                        one.setOwner(one.owner().withTrail(one.owner().trail().with(Trail.Sign.SEEN)));
                        conductor.post(new Event.OwnerChanged(one.lease().id(), one.owner()));
                    }));
        }
    }

    /** Completes once the table has been told of every lease whose processes have gone. */
    public CompletableFuture<Void> caughtUp() {
        return ask(() -> true).thenRun(() -> {});
    }

    /** Takes note of a call until {@link #depart}. */
    public CompletableFuture<Standing> arrive(String requestId, Call call, List<ProcessId> lineage) {
        return ask(() -> {
                    List<Tracked> earlier = earlierThan(call);
                    Optional<String> pool = poolAbove(lineage, call.owner().uid(), requestId);
                    if (!earlier.isEmpty() || !List.of("", "-1").contains(call.carried())) {
                        repeatCalls.put(call, new Asking(requestId, pool.isPresent()));
                        List<Tracked> concerned = tracked.values().stream()
                                .filter(one ->
                                        earlier.contains(one) || (!one.ownerLives() && call.carries(one.lease())))
                                .toList();
                        concerned.forEach(Tracked::lookSoon);
                        review(concerned);
                    }
                    return new Standing(
                            GrantReview.ownerFor(
                                    call, earlier.stream().map(Tracked::lease).toList()),
                            pool,
                            holdings(call));
                })
                .thenCompose(standing -> standing.holdings().reusable().isEmpty()
                        ? completedFuture(standing)
                        : Threads.on(thread, () -> refreshReusable(call)).thenApply(fresh -> standing));
    }

    public void depart(Call call) {
        thread.execute(() -> repeatCalls.remove(call));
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

    private Duration untilDue() {
        return tracked.values().stream()
                .flatMap(one -> one.nanosUntilDue().stream())
                .min(Long::compare)
                .map(nanos -> Duration.ofNanos(nanos).plusMillis(1))
                .orElse(IDLE);
    }

    private void watch(Duration longest) {
        exits.watchOnly(tracked.values().stream().flatMap(Tracked::keepers).collect(toSet()));
        Set<ProcessId> exited = exits.await(longest);
        List<Tracked> due = new ArrayList<>();
        for (Tracked one : tracked.values()) {
            if (one.notice(exited)) {
                due.add(one);
            }
        }
        if (!due.isEmpty()) {
            review(due);
            repeatCalls.forEach((call, asking) -> {
                if (due.stream().anyMatch(one -> call.follows(one.lease()))) {
                    conductor.post(new Event.HoldingsChanged(asking.requestId(), holdings(call)));
                    Threads.inBackground(refreshReusable(call));
                }
            });
        }
    }

    private void review(List<Tracked> due) {
        var review = new GrantReview(
                new ProcSnapshot(census),
                tracked.values().stream().map(Tracked::lease).toList(),
                repeatCalls.keySet(),
                call -> requireNonNull(repeatCalls.get(call)).beneathRun());
        for (Tracked one : due) {
            Owner.Program before = one.owner();
            GrantReview.Verdict verdict = review.of(one.lease(), before, one.grant());
            one.accept(
                    verdict,
                    repeatCalls.keySet().stream()
                            .anyMatch(call -> call.follows(one.lease().withOwner(verdict.owner()))));
            if (one.keepers().findAny().isEmpty()) {
                tracked.remove(one.lease().id());
                conductor.post(new Event.Ended(one.lease().id()));
            } else if (!one.owner().equals(before)) {
                conductor.post(new Event.OwnerChanged(one.lease().id(), one.owner()));
            }
        }
    }

    private List<Tracked> earlierThan(Call call) {
        return tracked.values().stream()
                .filter(one -> call.follows(one.lease()))
                .toList();
    }

    private Holdings holdings(Call call) {
        List<Tracked> earlier = earlierThan(call);
        return new Holdings(
                earlier.stream()
                        .filter(Tracked::isReusable)
                        .map(Tracked::lease)
                        .sorted(Comparator.comparing(lease -> !lease.isNamedBy(call.carried())))
                        .map(Lease::id)
                        .toList(),
                earlier.stream()
                        .filter(Tracked::isUnused)
                        .map(one -> one.lease().id())
                        .toList());
    }

    /** The table reuses no GPU that had a process when last read, and that one has probably just left. */
    private CompletableFuture<Void> refreshReusable(Call call) {
        return hardware.refresh(earlierThan(call).stream()
                .filter(Tracked::isReusable)
                .flatMap(one -> one.lease().gpus().stream())
                .toList());
    }
}
