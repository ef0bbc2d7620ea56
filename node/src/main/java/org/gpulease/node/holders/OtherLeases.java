package org.gpulease.node.holders;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.lease.Custody;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;

/**
 * The node's other leases and calls, which explain many of the processes that one lease might take for its own.
 *
 * @param leases all that processes hold
 * @param calls all that are under way
 */
record OtherLeases(Processes processes, Collection<Lease> leases, Calls calls) {

    /** Whether the branch asks for GPUs itself, or surely holds those of a lease that has another owner. */
    boolean accountFor(List<Stat> branch, Lease lease) {
        List<Owner.Program> rivals = leases.stream()
                .filter(other -> !enclosesOwnerOf(other, lease))
                .map(OtherLeases::ownerOf)
                .toList();
        return branch.stream()
                .map(Stat::id)
                .anyMatch(id -> calls.isReader(id)
                        || rivals.stream()
                                .anyMatch(rival -> rival.process().equals(id)
                                        || rival.custody().holders().contains(id)));
    }

    /** All that a script starts holds its wrapper's lease too, which therefore explains nothing. */
    private static boolean enclosesOwnerOf(Lease outer, Lease lease) {
        Owner.Program owner = ownerOf(lease);
        ProcessId outersOwner = ownerOf(outer).process();
        return outersOwner.equals(owner.process())
                || owner.custody().family().ancestors().contains(outersOwner)
                || outer.isNamedBy(owner.custody().preset());
    }

    /** The same for a process with no tie to the lease. What is above or beneath another's owner is that one's. */
    boolean accountForStranger(Stat process, Lease lease) {
        List<ProcessId> ancestors = ownerOf(lease).custody().family().ancestors();
        return calls.isAboveOne(process.id())
                || owners().anyMatch(
                                other -> other.custody().family().ancestors().contains(process.id()))
                || accountFor(processes.lineage(process, ancestor -> !ancestors.contains(ancestor.id())), lease);
    }

    /** Whether the process asks for GPUs, or owns a lease. */
    boolean isOwner(ProcessId process) {
        return calls.isReader(process)
                || owners().anyMatch(other -> other.process().equals(process));
    }

    /** Those that its owner has asked for since. */
    List<Lease> laterLeases(Lease lease) {
        return leases.stream()
                .filter(other -> isLater(ownerOf(other), ownerOf(lease)))
                .toList();
    }

    /** The owner's first call after the one for this lease, as far as it is still known. */
    Optional<ProcessId> nextCall(Lease lease) {
        Owner.Program owner = ownerOf(lease);
        return Stream.concat(owners(), calls.of(owner.process()).stream().map(Call::owner))
                .filter(other -> isLater(other, owner))
                .map(other -> other.custody().call())
                .min(ProcessId::compareTo);
    }

    /** How many page faults the owner's children will have had once its latest granted call has ended. */
    long faultsAtLastGrant(ProcessId owner) {
        return owners().flatMap(other -> Call.readerIn(other, owner).stream())
                .mapToLong(Custody.Reader::faults)
                .max()
                .orElse(0);
    }

    private static boolean isLater(Owner.Program one, Owner.Program other) {
        return Call.follows(one, other)
                && one.custody().call().startedAfter(other.custody().call());
    }

    private Stream<Owner.Program> owners() {
        return leases.stream().map(OtherLeases::ownerOf);
    }

    static Owner.Program ownerOf(Lease lease) {
        return (Owner.Program) lease.owner();
    }
}
