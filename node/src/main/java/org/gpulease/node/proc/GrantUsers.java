package org.gpulease.node.proc;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Trail;

/**
 * Finds the processes that use a grant. NVML alone would miss a program that has yet to open its GPU, and sessions and
 * process groups are shared with other work. So a user is a process that the owner started after the grant, and that
 * either carries the value or started before the owner asked again.
 */
final class GrantUsers {

    /** They detach, outlive the script, and keep its environment. */
    private static final Set<String> AGENTS = Set.of("ssh-agent", "gpg-agent", "dbus-daemon", "dbus-launch");

    /** How surely a process comes from the owner. */
    private enum Kinship {
        DESCENDANT,
        ORPHAN,
        /** A child of the owner's ancestor: an orphan that it adopted, or the owner's sibling. */
        POSSIBLE_ORPHAN,
        STRANGER
    }

    /**
     * One user.
     *
     * @param proves whether it shows that the value reached a program
     */
    record User(Stat process, boolean proves) {}

    private final Processes processes;
    private final Lease lease;
    private final Owner.Program owner;
    private final Trail trail;
    private final ProcessId grant;

    GrantUsers(Processes processes, Lease lease, Owner.Program owner, ProcessId grant) {
        this.grant = grant;
        this.processes = processes;
        this.lease = lease;
        this.owner = owner;
        this.trail = owner.trail();
    }

    /**
     * The users, in any order.
     *
     * @param nextCall the owner's first call after this grant
     * @param pending the owner's calls that are under way
     */
    List<User> find(Optional<ProcessId> nextCall, List<Call> pending) {
        List<Stat> substitutions = pending.stream()
                .flatMap(call -> processes.find(call.relay()).stream())
                .map(this::topmost)
                .toList();
        List<User> users = new ArrayList<>();
        for (Stat process : processes.startedAfter(grant)) {
            Stat top = topmost(process);
            Kinship kinship = kinship(top);
            if (kinship == Kinship.STRANGER || !isCandidate(process, top, substitutions)) {
                continue;
            }
            Environment environment = processes.environment(process.pid());
            boolean carries =
                    environment.visibleDevices().filter(lease::isNamedBy).isPresent();
            boolean proves = carries && !lease.isNamedBy(trail.preset());
            // Until it has exec'd, a process shows the environment that the shell began with, or none.
            boolean ownersFork =
                    process.isFork() && process.image().equals(trail.image()) && !sharesOwnersImage(top.parent());
            boolean midExec = !process.isBare() && environment.sight() == Environment.Sight.EMPTY;
            boolean inTime =
                    nextCall.filter(next -> !next.startedAfter(top.id())).isEmpty();
            boolean uses =
                    switch (kinship) {
                        case DESCENDANT -> carries || inTime;
                        case ORPHAN -> carries || (inTime && (ownersFork || midExec));
                        // A shared GPU's value is also that of the owner's siblings.
                        case POSSIBLE_ORPHAN, STRANGER ->
                            (proves && !lease.tenure().shared()) || (inTime && ownersFork);
                    };
            // One that has just gone may have left a child, which the review after its exit will find.
            boolean mayUse = environment.sight() == Environment.Sight.MISSED;
            if ((uses || mayUse) && !isPlumbing(top, substitutions)) {
                users.add(new User(process, proves));
            }
        }
        return users;
    }

    /** The oldest ancestor that started after the grant. */
    private Stat topmost(Stat process) {
        List<Stat> young = processes.lineage(process, ancestor -> ancestor.id().startedAfter(grant));
        return young.get(young.size() - 1);
    }

    /** A subshell has its parent's image, and so do its siblings, which are no forks of it. */
    private boolean sharesOwnersImage(int pid) {
        return processes
                .stat(pid)
                .filter(stat -> stat.image().equals(trail.image()))
                .isPresent();
    }

    private Kinship kinship(Stat top) {
        Optional<Stat> parent = processes.stat(top.parent());
        if (parent.filter(stat -> stat.id().equals(owner.process())).isPresent()) {
            return Kinship.DESCENDANT;
        } else if (parent.isEmpty() || top.parent() == 1) {
            return Kinship.ORPHAN;
        } else if (!trail.ancestors().contains(parent.get().id())) {
            return Kinship.STRANGER;
        }
        // A process's own child is in its session, or leads a new one.
        boolean adopted = top.session() != parent.get().session() && top.session() != top.pid();
        return adopted ? Kinship.ORPHAN : Kinship.POSSIBLE_ORPHAN;
    }

    private boolean isCandidate(Stat process, Stat top, List<Stat> substitutions) {
        return !substitutions.contains(top)
                && !AGENTS.contains(process.name())
                && processes.uid(process.pid()).orElse(owner.uid()) == owner.uid();
    }

    /** Whether it only filters what the owner or its call prints. */
    private boolean isPlumbing(Stat top, List<Stat> substitutions) {
        Optional<Descriptor> stdin = processes.descriptor(top.pid(), 0);
        // In ksh93 the rest of a pending `$(gpu-free | tr)` is the shell's own child.
        boolean pendingFilter = stdin.filter(Descriptor::isStream).isPresent()
                && substitutions.stream()
                        .anyMatch(call ->
                                call.parent() == top.parent() && top.id().startedAfter(call.id()));
        return pendingFilter || readsOwnersOutput(stdin);
    }

    /** As the tee of {@code exec > >(tee log)} does. */
    private boolean readsOwnersOutput(Optional<Descriptor> stdin) {
        return stdin.filter(Descriptor::isPipe)
                .map(Descriptor::target)
                .filter(pipe -> trail.outputs().contains(pipe)
                        || IntStream.of(1, 2)
                                .mapToObj(number -> processes
                                        .find(owner.process())
                                        .flatMap(alive -> processes.descriptor(alive.pid(), number)))
                                .flatMap(Optional::stream)
                                .anyMatch(out -> out.target().equals(pipe)))
                .isPresent();
    }
}
