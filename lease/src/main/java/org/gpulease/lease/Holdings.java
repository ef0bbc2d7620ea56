package org.gpulease.lease;

import java.util.List;

/** The leases that a waiter or its family already has and on which nothing runs, the one to reuse first coming first. */
public record Holdings(List<Holding> all) {
    public static final Holdings NONE = new Holdings(List.of());

    /** How readily the waiter may have a lease's GPUs. */
    public enum Kind {
        /** Its shell has run a program with the lease to the end. It gets these GPUs before any other. */
        SPENT,
        /** It has probably done with the lease. It gets these GPUs rather than wait. */
        IDLE,
        /** It may have done with the lease. It gets these GPUs only rather than fail. */
        DOUBTFUL,
        /** The lease is yet to be used, or is an idle relative's. It lasts for as long as the waiter waits. */
        KEPT,
        /** An ancestor exported the value to it. It leases from within that lease rather than wait. */
        LENT
    }

    public record Holding(String leaseId, Kind kind) {}

    public Holdings {
        all = List.copyOf(all);
    }

    /** The ids of those of these kinds. */
    public List<String> ids(Kind... kinds) {
        return all.stream()
                .filter(holding -> List.of(kinds).contains(holding.kind()))
                .map(Holding::leaseId)
                .toList();
    }
}
