package org.gpulease.node.holders;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.gpulease.lease.Custody;
import org.gpulease.lease.Custody.Sign;
import org.gpulease.lease.Holdings.Kind;
import org.gpulease.lease.Lease;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.Descriptor;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;

/** What a call may do with the leases of its own process and of its relatives. */
public final class ReuseCheck {
    /** What is left of a call after its grant takes up to 30 page faults, and the least program 50. */
    private static final long FAULTS_OF_A_PROGRAM = 45;

    /** A filter of the value may have been slow to start, so it takes this many to be sure of a program. */
    private static final long FAULTS_OF_A_SURE_PROGRAM = 120;

    /** mkdir and date take fewer than this, and whatever can use a GPU far more. */
    private static final long FAULTS_OF_WORK = 600;

    private final Processes processes;
    private final OtherLeases others;
    private final Call call;

    ReuseCheck(Processes processes, OtherLeases others, Call call) {
        this.processes = processes;
        this.others = others;
        this.call = call;
    }

    /** For a lease that the call {@link Call#follows}: the verdict, with what its owner has done since it last asked. */
    public Verdict withSigns(Lease lease, Verdict verdict) {
        return verdict.with(signsFor(lease, verdict));
    }

    private Custody signsFor(Lease lease, Verdict verdict) {
        List<Stat> running = inTheWay(verdict, false);
        // Where the very next pid went to this call, nothing else has run.
        boolean followsAtOnce = call.lineage().stream()
                .anyMatch(
                        process -> process.pid() == verdict.grant().pid() + 1 && process.startedAfter(verdict.grant()));
        long faults = verdict.living()
                .filter(owner -> !followsAtOnce || !others.laterLeases(lease).isEmpty())
                .map(owner -> owner.childFaults() - others.faultsAtLastGrant(owner.id()))
                .orElse(0L);
        Custody custody = verdict.owner().custody();
        if (faults < FAULTS_OF_A_SURE_PROGRAM && running.isEmpty()) {
            // Whatever was seen with the value was then only this call.
            custody = custody.has(Sign.RAN) ? custody : custody.without(Sign.SEEN);
            return faults < FAULTS_OF_A_PROGRAM ? custody : custody.with(Sign.MAY_HAVE_RUN);
        }
        custody = custody.with(Sign.RAN);
        if (faults >= FAULTS_OF_WORK) {
            custody = custody.with(Sign.WORKED);
        }
        if (call.carries(lease) && (custody.has(Sign.EXPORTS) || !lease.isNamedBy(custody.preset()))) {
            custody = custody.with(Sign.EXPORTED);
        }
        boolean named = running.stream()
                .anyMatch(holder ->
                        processes.environment(holder.pid()).words().stream().anyMatch(lease::isNamedBy));
        return named ? custody.with(Sign.NAMED) : custody;
    }

    /**
     * Empty while something runs on the lease, or if it is nothing to this caller.
     *
     * @param dormant whether its owner has done nothing for a long time
     */
    public Optional<Kind> kindOf(Lease lease, Verdict verdict, boolean dormant) {
        boolean own = call.follows(lease) && isOwnThreads(verdict);
        Custody custody = verdict.owner().custody();
        if ((verdict.owner().isPool() && verdict.living().isPresent())
                || !inTheWay(verdict, !own).isEmpty()) {
            return Optional.empty();
        } else if (own && !custody.has(Sign.RAN) && !custody.has(Sign.USED)) {
            // One that has the value exported may be asking for a new one in its place.
            boolean mayBeDone = custody.has(Sign.MAY_HAVE_RUN) || call.carries(lease);
            return Optional.of(mayBeDone ? Kind.DOUBTFUL : Kind.KEPT);
        } else if (!verdict.guesses().isEmpty()) {
            return Optional.empty();
        } else if (own) {
            // Any other program may go on with a value after one step, as make does with a recipe's next line.
            boolean isShell = verdict.living()
                    .filter(owner -> Substitution.isShell(processes, owner))
                    .isPresent();
            return Optional.of(
                    isShell && custody.reachedProgram()
                            ? Kind.SPENT
                            : custody.reachedProgram() || custody.has(Sign.WORKED) ? Kind.IDLE : Kind.DOUBTFUL);
        }
        boolean ancestral = isAncestral(verdict);
        boolean colleagues = verdict.living()
                .map(owner -> Call.workersOf(processes, owner))
                .filter(workers -> call.workers().equals(Optional.of(workers)))
                .isPresent();
        if (dormant && (ancestral || colleagues)) {
            return Optional.of(Kind.KEPT);
        }
        return Optional.of(Kind.LENT).filter(lent -> ancestral && call.carries(lease) && !call.follows(lease));
    }

    /** Whether the lease is held by the caller's own process, or by one of its ancestors. */
    public boolean isAncestral(Verdict verdict) {
        return Stream.concat(verdict.living().stream(), verdict.holders().stream())
                .anyMatch(holder -> call.lineage().contains(holder.id()));
    }

    /** Whether the lease's owner is a living shell that is neither above nor beneath the caller's. */
    public boolean isScriptBesideIt(Verdict verdict) {
        return verdict.living()
                .filter(owner -> Substitution.isShell(processes, owner))
                .filter(owner -> !call.lineage().contains(owner.id()))
                .filter(owner -> !verdict.owner()
                        .custody()
                        .family()
                        .ancestors()
                        .contains(call.owner().process()))
                .isPresent();
    }

    /** Another thread's lease is as good as another process's, for as long as that thread lives. */
    private boolean isOwnThreads(Verdict verdict) {
        ProcessId owner = verdict.owner().process();
        int earlier = Call.readerIn(verdict.owner(), owner)
                .map(Custody.Reader::thread)
                .orElse(0);
        int asking =
                Call.readerIn(call.owner(), owner).map(Custody.Reader::thread).orElse(0);
        return earlier == asking || !processes.children(owner.pid()).containsKey(earlier == 0 ? owner.pid() : earlier);
    }

    /**
     * The holders that are no part of this call, and do not merely filter its output or its shell's.
     *
     * @param borrowing whether to leave out those too that have GPUs of their own, or wait for some as this one does
     */
    public List<Stat> inTheWay(Verdict verdict, boolean borrowing) {
        List<Stat> path = processes.find(call.relay()).map(processes::lineage).orElse(List.of());
        ProcessId reader = borrowing ? call.owner().process() : verdict.owner().process();
        Optional<Stat> substitution = path.stream()
                .takeWhile(process -> !process.id().equals(reader))
                .reduce((child, parent) -> parent)
                .or(() -> path.stream().findFirst());
        Set<Stat> asking = new HashSet<>(path);
        if (borrowing) {
            verdict.holders().stream()
                    .filter(holder ->
                            others.isOwner(holder.id()) || others.calls().isAboveOne(holder.id()))
                    .forEach(holder -> asking.addAll(processes.lineage(holder)));
        }
        Set<String> outputs = new HashSet<>();
        Stream.concat(verdict.living().stream(), verdict.holders().stream())
                .filter(asking::contains)
                .forEach(process -> outputs.addAll(outputsOf(process)));
        List<Stat> obstacles = new ArrayList<>();
        for (Stat holder : verdict.holders()) {
            List<Stat> lineage = processes.lineage(holder);
            boolean partOfACall = asking.contains(holder)
                    || substitution.filter(lineage::contains).isPresent()
                    || (borrowing && isBeneathAnotherOwner(lineage, verdict));
            if (partOfACall || isFilter(holder, outputs, substitution)) {
                outputs.addAll(outputsOf(holder));
            } else {
                obstacles.add(holder);
            }
        }
        return obstacles;
    }

    private boolean isBeneathAnotherOwner(List<Stat> lineage, Verdict verdict) {
        return lineage.stream()
                .takeWhile(process -> !call.lineage().contains(process.id()))
                .anyMatch(process -> !process.id().equals(verdict.owner().process()) && others.isOwner(process.id()));
    }

    /** As the tee of {@code exec > >(tee log)} is. ksh93 builds pipelines from socket pairs, whose ends /proc cannot match. */
    private boolean isFilter(Stat process, Set<String> outputs, Optional<Stat> substitution) {
        return processes
                .descriptor(process.pid(), 0)
                .filter(stdin -> stdin.isPipe()
                        ? outputs.contains(stdin.target())
                        : stdin.isStream()
                                && substitution
                                        .filter(first -> first.parent() == process.parent()
                                                && process.id().startedAfter(first.id()))
                                        .isPresent())
                .isPresent();
    }

    private List<String> outputsOf(Stat process) {
        return Stream.of(1, 2)
                .flatMap(number -> processes.descriptor(process.pid(), number).stream())
                .map(Descriptor::target)
                .toList();
    }
}
