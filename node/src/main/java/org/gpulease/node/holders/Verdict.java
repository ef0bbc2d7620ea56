package org.gpulease.node.holders;

import java.util.List;
import java.util.Optional;
import org.gpulease.lease.Custody;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.Stat;

/**
 * Who holds a lease at one moment. With no living owner, no holder and no guess, it is over.
 *
 * @param owner with all that is now known; the heir, if it has inherited
 * @param grant a mark between the processes that existed at the grant and all later ones
 * @param living the owner's process, if it lives
 * @param holders the other processes that hold the lease, oldest first
 * @param guesses those that may be about to use it
 */
public record Verdict(
        Owner.Program owner, ProcessId grant, Optional<Stat> living, List<Stat> holders, List<Stat> guesses) {
    public Verdict withoutGuesses() {
        return new Verdict(owner, grant, living, holders, List.of());
    }

    Verdict with(Custody custody) {
        return new Verdict(owner.withCustody(custody), grant, living, holders, guesses);
    }
}
