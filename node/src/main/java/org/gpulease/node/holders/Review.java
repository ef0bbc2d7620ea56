package org.gpulease.node.holders;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.gpulease.lease.Custody;
import org.gpulease.lease.Custody.Reader;
import org.gpulease.lease.Custody.Sign;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.holders.Search.Claim;
import org.gpulease.node.holders.Search.Found;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;

/** Decides, from one snapshot of /proc, who holds each lease of a process, and notes the signs of its use. */
public final class Review {
    /** More than a lease remembers are found again by their family or their value. */
    private static final int MOST_REMEMBERED = 64;

    private final Processes processes;
    private final OtherLeases others;
    private final Duration linger;

    /**
     * Prepares to review.
     *
     * @param leases all that processes hold
     * @param calls all that are under way
     * @param linger the age up to which a stranger may be about to use a value
     */
    public Review(Processes processes, Collection<Lease> leases, Calls calls, Duration linger) {
        this.processes = processes;
        this.others = new OtherLeases(processes, leases, calls);
        this.linger = linger;
    }

    /** What a caller makes of the verdicts. */
    public ReuseCheck seenBy(Call call) {
        return new ReuseCheck(processes, others, call);
    }

    /**
     * Reviews one lease.
     *
     * @param grant a mark between the processes that existed at the grant and all later ones
     * @param onGpus the processes on its GPUs
     */
    public Verdict of(Lease lease, ProcessId grant, List<Integer> onGpus) {
        Owner.Program owner = OtherLeases.ownerOf(lease);
        Optional<Stat> living = processes.find(owner.process());
        // Before the search, or an heir could start its program and end between the two.
        Optional<Reader> heir = owner.custody().readers().stream()
                .filter(reader ->
                        living.isEmpty() && processes.find(reader.process()).isPresent())
                .findFirst();
        Optional<Stat> heirs = heir.flatMap(reader -> processes.find(reader.process()));
        Custody custody = owner.custody();
        if (living.isEmpty() && custody.ownerEnd().isEmpty()) {
            custody = custody.withOwnerEnd(processes.mark(grant));
        }
        List<Found> found =
                new Search(processes, others, lease.withOwner(owner.withCustody(custody)), grant, linger).find(onGpus);
        if (heirs.isPresent() && inherits(heir.orElseThrow(), heirs.get(), owner.custody(), found, onGpus)) {
            Custody passed = custody.passedTo(heir.orElseThrow(), Call.familyOf(processes, heirs.get()));
            var next =
                    new Owner.Program(heirs.get().id(), owner.uid(), heirs.get().name(), false, passed);
            return of(lease.withOwner(next), grant, onGpus);
        }

        List<Stat> holders =
                found.stream().filter(Found::holds).map(Found::process).toList();
        if (living.isEmpty() && !(holders.isEmpty() && custody.holders().isEmpty())) {
            custody = custody.with(Sign.RAN);
        }
        custody = withSigns(lease, custody, holders, onGpus).withHolders(toRemember(found));
        // A command has its value in its environment. A shared GPU's processes say nothing of one lease.
        boolean mayBeAhead = !custody.has(Sign.USED)
                && !owner.isPool()
                && !lease.tenure().shared()
                && !(living.isPresent() && custody.has(Sign.EXPORTED));
        List<Stat> guesses = new ArrayList<>(found.stream()
                .filter(one -> one.claim() == Claim.CARRYING_GUESS || (mayBeAhead && one.claim() == Claim.GUESS))
                .map(Found::process)
                .toList());
        // A script that has run a program read its own file.
        if (!custody.reachedProgram() && (heir.filter(Reader::captures).isPresent() || !custody.has(Sign.RAN))) {
            heirs.ifPresent(guesses::add);
        }
        return new Verdict(owner.withCustody(custody), grant, living, holders, guesses);
    }

    /**
     * Whether the owner, which has ended, only passed the value on to this reader. Programs capture the output of
     * ordinary scripts too, so unless the owner did nothing else, such a reader is a guess until it uses the GPU.
     */
    private boolean inherits(Reader reader, Stat heir, Custody before, List<Found> found, List<Integer> onGpus) {
        if (before.reachedProgram()) {
            return false;
        }
        boolean didNothingElse = before.ownerEnd().isEmpty()
                && !before.has(Sign.RAN)
                && before.holders().isEmpty()
                && found.stream().allMatch(one -> isBeneath(one.process(), heir));
        return (reader.captures() && (didNothingElse || Substitution.isShell(processes, heir)))
                || onGpus.stream()
                        .flatMap(pid -> processes.stat(pid).stream())
                        .anyMatch(onGpu -> isBeneath(onGpu, heir));
    }

    private boolean isBeneath(Stat process, Stat ancestor) {
        return processes.lineage(process).contains(ancestor);
    }

    private Custody withSigns(Lease lease, Custody custody, List<Stat> holders, List<Integer> onGpus) {
        boolean seen = !custody.has(Sign.SEEN)
                && !lease.isNamedBy(custody.preset())
                && holders.stream()
                        .anyMatch(holder -> lease.isNamedBy(
                                processes.environment(holder.pid()).visibleDevices()));
        Custody next = seen ? custody.with(Sign.SEEN) : custody;
        return onGpus.isEmpty() ? next : next.with(Sign.USED);
    }

    private static List<ProcessId> toRemember(List<Found> found) {
        return found.stream()
                .filter(one -> one.claim() == Claim.SURE)
                .map(one -> one.top().id())
                .distinct()
                .limit(MOST_REMEMBERED)
                .toList();
    }
}
