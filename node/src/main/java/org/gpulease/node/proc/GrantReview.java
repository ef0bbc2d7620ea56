package org.gpulease.node.proc;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Trail;
import org.gpulease.lease.Trail.Sign;

/** Decides, from one snapshot of /proc, whether a process's lease lives on and whether its shell has done with it. */
public final class GrantReview {
    /**
     * What becomes of a lease.
     *
     * @param owner the owner, with all that is now known; the heir, if it has inherited
     * @param users with none of these, and the owner gone, the lease is over
     */
    public record Verdict(Owner.Program owner, boolean ownerLives, List<Stat> users) {
        /** A shell that has neither exported nor used a grant may be about to, as in {@code A=$(..); B=$(..)}. */
        public boolean isReusable() {
            return users.isEmpty() && owner.trail().showsUse();
        }
    }

    private final Processes processes;
    private final Collection<Lease> leases;
    private final Collection<Call> calls;
    private final Predicate<Call> pooled;

    /**
     * Prepares to review.
     *
     * @param leases all that are held
     * @param calls those under way that follow one of them, or carry a value
     * @param pooled whether a call may be taking its GPUs from a {@code gpulease run}, which it then keeps
     */
    public GrantReview(Processes processes, Collection<Lease> leases, Collection<Call> calls, Predicate<Call> pooled) {
        this.pooled = pooled;
        this.processes = processes;
        this.leases = leases;
        this.calls = calls;
    }

    /**
     * Reviews one lease.
     *
     * @param grant only processes that started after this can be its users
     */
    public Verdict of(Lease lease, Owner.Program owner, ProcessId grant) {
        boolean ownerLives = processes.find(owner.process()).isPresent();
        // The heir may already be using the value, so it inherits before anything counts as a sign of use.
        Optional<Stat> heir = owner.trail().heir().flatMap(processes::find);
        if (!ownerLives && heir.isPresent() && !owner.trail().showsUse()) {
            Owner.Program next = inherit(owner, heir.get());
            return of(lease.withOwner(next), next, grant);
        }
        List<Call> pending = calls.stream().filter(call -> call.follows(lease)).toList();
        List<GrantUsers.User> users =
                new GrantUsers(processes, lease, owner, grant).find(nextCall(lease, owner, pending), pending);
        if (!ownerLives) {
            // A script that was left the value, and asks for GPUs itself, would otherwise wait for itself.
            users.removeIf(user -> calls.stream()
                    .anyMatch(call -> call.carries(lease)
                            && !(owner.isPool() && pooled.test(call))
                            && call.occupies(user.process(), processes)));
        }
        Trail trail = owner.trail();
        if (users.stream().anyMatch(GrantUsers.User::proves)) {
            trail = trail.with(Sign.SEEN);
        }
        if (!lease.isNamedBy(trail.preset()) && pending.stream().anyMatch(call -> lease.isNamedBy(call.carried()))) {
            trail = trail.with(Sign.EXPORTED);
        }
        return new Verdict(
                owner.withTrail(trail),
                ownerLives,
                users.stream().map(GrantUsers.User::process).toList());
    }

    /** The call's owner, less a preset value that is only the export of one of its earlier grants. */
    public static Owner.Program ownerFor(Call call, Collection<Lease> earlier) {
        boolean explained = earlier.stream()
                .anyMatch(lease -> lease.owner() instanceof Owner.Program program
                        && program.trail().has(Sign.EXPORTED)
                        && lease.isNamedBy(call.carried()));
        return explained ? call.owner().withTrail(call.owner().trail().withoutPreset()) : call.owner();
    }

    private Optional<ProcessId> nextCall(Lease lease, Owner.Program owner, List<Call> pending) {
        Stream<Call> granted = leases.stream()
                .map(Lease::owner)
                .flatMap(other -> other instanceof Owner.Program program
                        ? Stream.of(new Call(program.trail().call(), "", program))
                        : Stream.empty())
                .filter(call -> call.follows(lease));
        return Stream.concat(granted, pending.stream())
                .map(Call::relay)
                .filter(relay -> relay.startedAfter(owner.trail().call()))
                .reduce((one, other) -> one.startedAfter(other) ? other : one);
    }

    private Owner.Program inherit(Owner.Program helper, Stat heir) {
        Trail old = helper.trail();
        Optional<Stat> nextHeir = new Substitution(processes, helper.uid()).heir(heir);
        Trail fresh = Call.of(processes, old.call(), old.preset(), heir, helper.uid(), false, nextHeir)
                .owner()
                .trail();
        return new Owner.Program(heir.id(), helper.uid(), heir.name(), false, fresh.with(Sign.INHERITED));
    }
}
