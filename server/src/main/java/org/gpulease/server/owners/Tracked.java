package org.gpulease.server.owners;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.gpulease.lease.Custody.Sign;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.holders.Review;
import org.gpulease.node.holders.Verdict;
import org.gpulease.node.proc.Stat;

/** A process's lease with its timers: when to look at it next, and when a guess lapses. */
final class Tracked {
    private static final long FIRST_GAP_NANOS = Duration.ofMillis(25).toNanos();

    /** A CUDA program keeps its context for longer than this, so its use is seen. */
    private static final long EAGER_GAP_NANOS = Duration.ofMillis(250).toNanos();

    private static final long CALLED_GAP_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long LONGEST_GAP_NANOS = Duration.ofSeconds(10).toNanos();

    /** Each costs a descriptor. Only the last one's exit matters, so the others can wait their turn. */
    private static final int MOST_WATCHED = 16;

    /** An idle program's timers use less processor time than this. */
    private static final long IDLE_TICKS = 5;

    private final ProcessId grant;
    private final long lingerNanos;
    private final Map<Integer, List<Integer>> processesByGpu = new HashMap<>();
    private Lease lease;
    private boolean ownerLives = true;
    private boolean called;

    /** The holders, or else the guesses, on whose end something waits. */
    private Set<ProcessId> awaited = Set.of();

    private long gapNanos;
    private long dueNanos;
    /** When the last thing happened after which the value may be about to be used. */
    private long stirredNanos;
    /** When the lease was last known to be held, or its owner last asked. */
    private long sureNanos;

    private long activeNanos;
    private long activeTicks;

    Tracked(Lease lease, ProcessId grant, Duration linger) {
        this.lease = lease;
        this.grant = grant;
        lingerNanos = linger.toNanos();
        stir();
    }

    Lease lease() {
        return lease;
    }

    Owner.Program owner() {
        return (Owner.Program) lease.owner();
    }

    void setOwner(Owner.Program next) {
        lease = lease.withOwner(next);
    }

    /** Takes the table's changes to the lease, and keeps our own view of its owner. */
    void follow(Lease updated) {
        lease = updated.withOwner(owner());
    }

    /** Those whose exit may change what becomes of the lease. With none, it is over. */
    Stream<ProcessId> watched() {
        return Stream.concat(
                ownerLives ? Stream.of(owner().process()) : Stream.empty(),
                awaited.stream().limit(MOST_WATCHED));
    }

    /** Other holders count only once the owner has gone. */
    boolean isKeptBy(ProcessId process) {
        return ownerLives ? owner().process().equals(process) : awaits(process) && !lingers();
    }

    boolean awaits(ProcessId process) {
        return !ownerLives && awaited.contains(process);
    }

    boolean lingers() {
        return !ownerLives && owner().lingers();
    }

    /** Takes note of exits, and returns whether they call for a review. */
    boolean noteExits(Set<ProcessId> exited) {
        if (exited.isEmpty()) {
            return false;
        }
        boolean anyAwaited = !awaited.isEmpty();
        awaited = awaited.stream().filter(id -> !exited.contains(id)).collect(toCollection(LinkedHashSet::new));
        boolean changed = (ownerLives && exited.contains(owner().process())) || (anyAwaited && awaited.isEmpty());
        if (changed && !lingers()) {
            stir();
        }
        return changed;
    }

    /** Takes note of a reading, and returns whether it calls for a review. */
    boolean noteProcesses(Gpu gpu, List<Integer> pids) {
        boolean changed = !pids.equals(processesByGpu.getOrDefault(gpu.index(), List.of()));
        processesByGpu.put(gpu.index(), pids);
        if (changed) {
            stir();
        }
        return changed && (called || !ownerLives || awaitsUse());
    }

    private List<Integer> onGpus() {
        return processesByGpu.values().stream().flatMap(List::stream).toList();
    }

    /** No event tells of a GPU's first use, which settles most doubts. */
    boolean awaitsUse() {
        return !owner().isPool()
                && !lease.tenure().shared()
                && !owner().custody().has(Sign.USED);
    }

    /** Whether /proc can change the verdict without any exit. */
    boolean needsPolling() {
        return called || !ownerLives || (!owner().isPool() && !owner().custody().reachedProgram());
    }

    boolean isEager() {
        return awaitsUse() && System.nanoTime() - stirredNanos < lingerNanos;
    }

    /** Empty if only an exit, a call or a reading can change anything. */
    Optional<Long> nanosUntilDue() {
        return needsPolling() || isEager() ? Optional.of(dueNanos - System.nanoTime()) : Optional.empty();
    }

    void stir() {
        stirredNanos = System.nanoTime();
        sureNanos = stirredNanos;
        activeNanos = stirredNanos;
        lookSoon();
    }

    void lookSoon() {
        gapNanos = FIRST_GAP_NANOS;
        dueNanos = System.nanoTime() + gapNanos;
    }

    void lookLater() {
        long longest = isEager() || lingers() ? EAGER_GAP_NANOS : called ? CALLED_GAP_NANOS : LONGEST_GAP_NANOS;
        gapNanos = Math.min(2 * gapNanos, longest);
        dueNanos = System.nanoTime() + gapNanos;
    }

    /** Who holds it now. A guess that has stood for too long has lapsed. */
    Verdict verdictOf(Review review) {
        Verdict verdict = review.of(lease, grant, onGpus());
        long now = System.nanoTime();
        if (verdict.living().isEmpty() && (ownerLives || !verdict.holders().isEmpty())) {
            sureNanos = now;
        }
        return now - sureNanos < lingerNanos ? verdict : verdict.withoutGuesses();
    }

    /**
     * Whether nothing has been done with the lease for as long as a guess may stand, while somebody has waited.
     *
     * @param lent whether leases have been taken from within it
     */
    boolean isDormant(Verdict verdict, boolean lent) {
        long ticks = verdict.living()
                .map(owner -> owner.cpuTicks() + owner.childFaults())
                .orElse(0L);
        if (!called || lent || ticks - activeTicks > IDLE_TICKS || !owner().isAloneAmong(onGpus())) {
            activeTicks = ticks;
            activeNanos = System.nanoTime();
        }
        return System.nanoTime() - activeNanos >= lingerNanos;
    }

    /**
     * Takes in a review's result.
     *
     * @param inTheWay the holders that keep a waiting relative from the lease; empty if none waits
     */
    void accept(Verdict verdict, Optional<List<Stat>> inTheWay) {
        ownerLives = verdict.living().isPresent();
        called = inTheWay.isPresent();
        // While its owner lives and nobody asks, a lease's other holders decide nothing.
        List<Stat> holders = ownerLives ? inTheWay.orElse(List.of()) : verdict.holders();
        boolean onGuess = holders.isEmpty() && (called || !ownerLives);
        List<Stat> keepers = onGuess ? verdict.guesses() : holders;
        awaited = keepers.stream().map(Stat::id).collect(toCollection(LinkedHashSet::new));
        Set<Integer> pids = keepers.stream().map(Stat::pid).collect(toSet());
        String names = keepers.stream()
                .filter(keeper -> !pids.contains(keeper.parent()))
                .limit(3)
                .map(keeper -> keeper.name() + " (pid " + keeper.pid() + ")")
                .collect(joining(", "));
        setOwner(verdict.owner().withKeptBy(names, onGuess && !keepers.isEmpty()));
        lookLater();
    }
}
