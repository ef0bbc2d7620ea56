package org.gpulease.server.owners;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.GrantReview;
import org.gpulease.node.proc.Stat;

/** A process's lease, and when to look at it next. */
final class Tracked {
    private static final long FIRST_GAP_NANOS = Duration.ofMillis(25).toNanos();
    private static final long LONGEST_GAP_NANOS = Duration.ofSeconds(10).toNanos();

    /** Each costs a descriptor. Only the last user's exit matters, so the others can wait their turn. */
    private static final int MOST_WATCHED_USERS = 16;

    private Lease lease;
    private Owner.Program owner;
    private boolean ownerLives = true;
    private Set<ProcessId> users = Set.of();
    private boolean reusable;
    private boolean calledAgain;
    private long gapNanos;
    private long dueNanos;

    private final ProcessId grant;

    Tracked(Lease lease, Owner.Program owner, ProcessId grant) {
        this.grant = grant;
        this.lease = lease;
        this.owner = owner;
        lookSoon();
    }

    Lease lease() {
        return lease;
    }

    Owner.Program owner() {
        return owner;
    }

    ProcessId grant() {
        return grant;
    }

    boolean ownerLives() {
        return ownerLives;
    }

    boolean isReusable() {
        return reusable;
    }

    boolean isUnused() {
        return users.isEmpty() && !reusable;
    }

    /** Those whose exit may change what becomes of the lease. */
    Stream<ProcessId> keepers() {
        return Stream.concat(
                ownerLives ? Stream.of(owner.process()) : Stream.empty(),
                users.stream().limit(MOST_WATCHED_USERS));
    }

    /** Users count only once the owner has gone. */
    boolean isKeptBy(ProcessId process) {
        return ownerLives ? owner.process().equals(process) : users.contains(process);
    }

    /** Takes note of exits, and returns whether the lease needs a review. */
    boolean notice(Set<ProcessId> exited) {
        boolean hadUsers = !users.isEmpty();
        users = users.stream().filter(user -> !exited.contains(user)).collect(toSet());
        boolean changed = (ownerLives && exited.contains(owner.process())) || (hadUsers && users.isEmpty());
        if (changed) {
            lookSoon();
        }
        return changed || nanosUntilDue().filter(nanos -> nanos <= 0).isPresent();
    }

    /** Empty if only an exit or a call can change anything. No event tells of a first use, or of a user's exec. */
    Optional<Long> nanosUntilDue() {
        boolean watchedForUse = !owner.isPool() && !owner.trail().showsUse();
        return watchedForUse || calledAgain || !ownerLives
                ? Optional.of(dueNanos - System.nanoTime())
                : Optional.empty();
    }

    void lookSoon() {
        gapNanos = FIRST_GAP_NANOS;
        dueNanos = System.nanoTime() + gapNanos;
    }

    /**
     * Takes in a review's result.
     *
     * @param called whether the owner is waiting in another call
     */
    void accept(GrantReview.Verdict verdict, boolean called) {
        ownerLives = verdict.ownerLives();
        calledAgain = called;
        reusable = verdict.isReusable();
        // While its owner lives and asks for nothing, a lease's users decide nothing.
        List<Stat> deciding = called || !ownerLives ? verdict.users() : List.of();
        users = deciding.stream().map(Stat::id).collect(toSet());
        setOwner(verdict.owner()
                .withKeptBy(deciding.stream()
                        .sorted(Comparator.comparingInt(Stat::pid))
                        .limit(3)
                        .map(user -> user.name() + " (pid " + user.pid() + ")")
                        .collect(joining(", "))));
        dueNanos = System.nanoTime() + gapNanos;
        gapNanos = Math.min(2 * gapNanos, LONGEST_GAP_NANOS);
    }

    void setOwner(Owner.Program next) {
        owner = next;
        lease = lease.withOwner(next);
    }
}
