package org.gpulease.node.holders;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.gpulease.lease.Custody;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;

/**
 * Sorts the processes that began after a grant by their claim on the lease. All that the owner started holds it, and so
 * does a process of its user on the GPU. A value also travels by file and socket, so any other young process of the
 * user's that no other lease accounts for is a guess.
 */
final class Search {
    /** They detach, outlive the script, and keep its environment. */
    private static final Pattern AGENT = Pattern.compile("(ssh|gpg)-agent|dbus-(daemon|launch)");

    /** So do these, and only the panes that the script asked for are its own. */
    private static final Pattern MULTIPLEXER = Pattern.compile("tmux.*|screen|SCREEN");

    /** A process this young may not yet have become the program that will carry the value. */
    private static final Duration EXEC_TIME = Duration.ofSeconds(1);

    enum Claim {
        SURE,
        /** An orphan that the owner probably left, or a process that is on the GPU. It is not remembered. */
        FOR_NOW,
        /** It has the value in its environment or arguments, or may have once it has exec'd. */
        CARRYING_GUESS,
        GUESS,
        NONE
    }

    /**
     * A process with a claim.
     *
     * @param top its oldest ancestor that began after the grant, or else itself
     */
    record Found(Stat process, Stat top, Claim claim) {
        boolean holds() {
            return claim == Claim.SURE || claim == Claim.FOR_NOW;
        }
    }

    private final Processes processes;
    private final OtherLeases others;
    private final Lease lease;
    private final Owner.Program owner;
    private final Custody custody;
    private final ProcessId grant;
    private final Duration linger;

    Search(Processes processes, OtherLeases others, Lease lease, ProcessId grant, Duration linger) {
        this.processes = processes;
        this.others = others;
        this.lease = lease;
        this.owner = (Owner.Program) lease.owner();
        this.custody = owner.custody();
        this.grant = grant;
        this.linger = linger;
    }

    /** Oldest first. */
    List<Found> find(List<Integer> onGpus) {
        List<Found> found = new ArrayList<>();
        for (Stat process : processes.startedAfter(grant)) {
            List<Stat> branch = branch(process);
            found.add(new Found(process, top(branch), claim(branch)));
        }
        onGpus.stream().flatMap(pid -> processes.stat(pid).stream()).forEach(onGpu -> confirm(onGpu, found));
        found.removeIf(one -> one.claim() == Claim.NONE);
        found.sort(Comparator.comparing(one -> one.process().id()));
        return found;
    }

    /** A process on the GPU shows that the guess at it, or at an ancestor of it, was right. */
    private void confirm(Stat onGpu, List<Found> found) {
        List<Stat> lineage = processes.lineage(onGpu);
        List<Found> claimants = found.stream()
                .filter(one -> one.claim() != Claim.NONE && lineage.contains(one.process()))
                .toList();
        found.removeAll(claimants);
        claimants.forEach(
                one -> found.add(new Found(one.process(), one.holds() ? one.top() : one.process(), Claim.SURE)));
        if (claimants.isEmpty() && isUsers(onGpu) && !onGpu.id().equals(owner.process())) {
            found.add(new Found(onGpu, onGpu, Claim.FOR_NOW));
        }
    }

    /** The process and its ancestors that began after the grant, up to a multiplexer. */
    private List<Stat> branch(Stat process) {
        return processes.lineage(process, ancestor -> ancestor.id().startedAfter(grant) && !isMultiplexer(ancestor));
    }

    private static Stat top(List<Stat> branch) {
        return branch.get(branch.size() - 1);
    }

    private Claim claim(List<Stat> branch) {
        Stat process = branch.get(0);
        if (branch.stream().anyMatch(one -> AGENT.matcher(one.name()).matches())
                || (isMultiplexer(process) && processes.hasChildren(process.pid()))) {
            return Claim.NONE;
        }
        Claim claim = descent(branch);
        if (claim == Claim.NONE) {
            return guess(branch);
        }
        return isForLaterGrant(process, top(branch)) ? Claim.NONE : claim;
    }

    /** How surely the owner started the branch. */
    private Claim descent(List<Stat> branch) {
        Stat process = branch.get(0);
        Stat top = top(branch);
        Optional<Stat> parent = processes.stat(top.parent());
        boolean inOwnersTime = custody.ownerEnd().filter(top.id()::startedAfter).isEmpty();
        if (branch.stream().map(Stat::id).anyMatch(custody.holders()::contains)
                || parent.map(Stat::id).equals(Optional.of(owner.process()))) {
            return Claim.SURE;
        } else if (parent.filter(this::isMultiplexer).isPresent()) {
            return inOwnersTime && parent.get().id().startedAfter(grant) ? descent(branch(parent.get())) : Claim.NONE;
        } else if (!isOrphan(top, parent) || !(isInFamily(top) || isInOwnersSession(top) || isUsers(process))) {
            return Claim.NONE;
        } else if (hasOwnValue(process) && !lease.tenure().shared()) {
            return Claim.SURE;
        }
        boolean likely = isInFamily(top) || hasValue(process) || (!owner.isPool() && names(process, lease));
        return likely && inOwnersTime && !others.accountFor(branch, lease) ? Claim.FOR_NOW : Claim.NONE;
    }

    /** Whether init has adopted it, or an ancestor of the owner's that stands in for init. */
    private boolean isOrphan(Stat top, Optional<Stat> parent) {
        return parent.isEmpty()
                || top.parent() == 1
                || (isOwnersAncestor(parent.get())
                        && top.session() != parent.get().session());
    }

    private boolean isOwnersAncestor(Stat process) {
        return custody.family().ancestors().contains(process.id());
    }

    /**
     * A fork keeps its parent's image, a terminal's programs stay in its session, and a script's in its process group.
     * Scripts that another script starts share that group, though. So where the owner exports its value, an orphan
     * whose environment is whole and lacks it is another's.
     */
    private boolean isInFamily(Stat top) {
        int ownersPid = owner.process().pid();
        boolean exported = owner.isPool() || custody.has(Custody.Sign.SEEN);
        return top.group() == ownersPid
                || top.session() == ownersPid
                || (top.isFork() && top.image().equals(custody.family().image()))
                || (top.group() == custody.family().group()
                        && (!exported
                                || hasValue(top)
                                || !processes.environment(top.pid()).isWhole()));
    }

    /** In a loop, what the owner starts after its next call is for that call's GPUs. After A=$(..); B=$(..) it is not. */
    private boolean isForLaterGrant(Stat process, Stat top) {
        List<Lease> later = others.laterLeases(lease);
        return others.nextCall(lease).filter(top.id()::startedAfter).isPresent()
                && !hasValue(process)
                && (custody.reachedProgram()
                        || (!names(process, lease) && later.stream().anyMatch(other -> names(process, other))));
    }

    private Claim guess(List<Stat> branch) {
        Stat process = branch.get(0);
        Duration age = processes.age(process);
        Stat top = top(branch);
        Optional<Stat> parent = processes.stat(top.parent());
        boolean orphan = isOrphan(top, parent);
        if (age.compareTo(linger) >= 0
                || !(isUsers(process) || (orphan && isInOwnersSession(top)))
                || others.accountForStranger(process, lease)) {
            return Claim.NONE;
        }
        // A multiplexer hands its own environment to every pane.
        boolean exported = hasOwnValue(process)
                && parent.filter(this::isMultiplexer).filter(this::hasValue).isEmpty();
        // What the owner's ancestors start beside it has nothing to do with it, as a rule.
        if (!orphan && parent.filter(this::isOwnersAncestor).isPresent() && isInOwnersSession(process)) {
            return exported ? Claim.CARRYING_GUESS : names(process, lease) ? Claim.GUESS : Claim.NONE;
        }
        boolean unformed = age.compareTo(EXEC_TIME) < 0
                && (process.isFork() || !processes.environment(process.pid()).isWhole());
        return exported || unformed || names(process, lease) ? Claim.CARRYING_GUESS : Claim.GUESS;
    }

    private boolean isMultiplexer(Stat process) {
        return process.session() == process.pid()
                && MULTIPLEXER.matcher(process.name()).matches();
    }

    private boolean isInOwnersSession(Stat process) {
        return process.session() == custody.family().session();
    }

    private boolean isUsers(Stat process) {
        return processes.belongsTo(process.pid(), owner.uid());
    }

    private boolean hasValue(Stat process) {
        return lease.isNamedBy(processes.environment(process.pid()).visibleDevices());
    }

    /** Not merely from a profile, or from before the grant. */
    private boolean hasOwnValue(Stat process) {
        return !lease.isNamedBy(custody.preset()) && hasValue(process);
    }

    private boolean names(Stat process, Lease named) {
        return processes.environment(process.pid()).words().stream().anyMatch(named::isNamedBy);
    }
}
