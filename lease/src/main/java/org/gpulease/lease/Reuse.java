package org.gpulease.lease;

import java.util.List;
import java.util.Optional;

/** A shell that has done with a lease gives it back, and has first call on its GPUs. */
final class Reuse {
    /**
     * What a waiter gives and gets.
     *
     * @param gpus empty if it goes on waiting
     */
    record Swap(List<Lease> spent, Optional<List<Gpu>> gpus) {}

    private final Books books;
    private final Grants grants;
    private final Prospects prospects;

    Reuse(Books books, Grants grants, Prospects prospects) {
        this.books = books;
        this.grants = grants;
        this.prospects = prospects;
    }

    /** Empty if it has nothing to give back, or would give it for nothing and not wait. */
    Optional<Swap> swapFor(Request waiter, Holdings holdings, Topology topology) {
        List<GpuStatus> pool = books.view(waiter.pool());
        List<Lease> spent = holdings.reusable().stream()
                .flatMap(id -> grants.granted(id).stream())
                .filter(lease -> lease.pool().equals(waiter.pool()))
                .filter(lease -> lease.tenure().shared() || isIdle(lease, pool))
                .toList();
        if (spent.isEmpty()) {
            return Optional.empty();
        }
        boolean shared = waiter.tenure().shared();
        Optional<List<Gpu>> gpus = !shared && isWithinQuotaWithout(spent, waiter)
                ? Placement.choose(waiter, freedBy(spent, pool), prospects.openTo(waiter), topology)
                : Optional.empty();
        return gpus.isPresent() || shared || waiter.manner() == Request.Manner.WAIT
                ? Optional.of(new Swap(spent, gpus))
                : Optional.empty();
    }

    private static boolean isIdle(Lease lease, List<GpuStatus> pool) {
        return pool.stream()
                .noneMatch(status ->
                        lease.holds(status.gpu().uuid()) && !status.processes().isEmpty());
    }

    private boolean isWithinQuotaWithout(List<Lease> spent, Request waiter) {
        List<Lease> rest =
                books.leases().stream().filter(lease -> !spent.contains(lease)).toList();
        return new Quotas(rest).allows(waiter);
    }

    private static List<Gpu> freedBy(List<Lease> spent, List<GpuStatus> pool) {
        return spent.stream()
                .flatMap(lease -> pool.stream()
                        .filter(status -> status.inService() && status.leases().equals(List.of(lease))))
                .map(GpuStatus::gpu)
                .toList();
    }
}
