package org.gpulease.node.proc;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.Trail;

/**
 * A call for GPUs that is under way.
 *
 * @param relay the process that asks
 * @param carried its CUDA_VISIBLE_DEVICES, or ""
 */
public record Call(ProcessId relay, String carried, Owner.Program owner) {

    /** A call on behalf of {@code owner}, with what is needed to know the grant's users later. */
    public static Call of(
            Processes processes,
            ProcessId relay,
            String carried,
            Stat owner,
            int uid,
            boolean isPool,
            Optional<Stat> heir) {
        var trail = new Trail(
                relay,
                processes.lineage(owner).stream().skip(1).map(Stat::id).toList(),
                owner.image(),
                IntStream.of(1, 2)
                        .mapToObj(number -> processes.descriptor(owner.pid(), number))
                        .flatMap(Optional::stream)
                        .filter(Descriptor::isPipe)
                        .map(Descriptor::target)
                        .toList(),
                carried,
                heir.map(Stat::id),
                Set.of());
        return new Call(relay, carried, new Owner.Program(owner.id(), uid, owner.name(), isPool, trail));
    }

    /** Whether the caller came with the lease's value: from its owner, or by chance from an earlier lease. */
    public boolean carries(Lease lease) {
        return lease.owner() instanceof Owner.Program earlier
                && earlier.uid() == owner.uid()
                && lease.isNamedBy(carried)
                && !earlier.trail().call().equals(relay);
    }

    /** Whether the process is the call's owner, or a part of the call. */
    boolean occupies(Stat process, Processes processes) {
        List<Stat> path = processes.find(relay).map(processes::lineage).orElse(List.of());
        int ownersPlace = path.stream().map(Stat::id).toList().indexOf(owner.process());
        return process.id().equals(owner.process())
                || (!path.isEmpty() && processes.lineage(process).contains(path.get(Math.max(ownersPlace - 1, 0))));
    }

    /** Whether the lease is an earlier grant to the same shell, directly or through a helper script. */
    public boolean follows(Lease lease) {
        if (!(lease.owner() instanceof Owner.Program earlier)
                || earlier.isPool()
                || owner.isPool()
                || earlier.trail().call().equals(relay)) {
            return false;
        }
        return earlier.process().equals(owner.process())
                || (earlier.trail().has(Trail.Sign.INHERITED)
                        && owner.trail().heir().equals(Optional.of(earlier.process())));
    }
}
