package org.gpulease.lease;

import static org.gpulease.lease.Holdings.Kind.DOUBTFUL;
import static org.gpulease.lease.Holdings.Kind.IDLE;
import static org.gpulease.lease.Holdings.Kind.KEPT;
import static org.gpulease.lease.Holdings.Kind.LENT;
import static org.gpulease.lease.Holdings.Kind.SPENT;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Serves a waiter from its own {@link Holdings}, so that nobody waits for their own GPU. */
record Reuse(Allocations allocations, Grants grants, Prospects prospects) {
    /**
     * What a waiter gives and gets.
     *
     * @param pool the waiter's, or a lease that is lent to it
     * @param gpus empty if it goes on waiting
     */
    record Swap(List<Lease> given, Optional<String> pool, Optional<List<Gpu>> gpus) {}

    /** Empty if the queue is to serve it as it does any other. */
    Optional<Swap> swapFor(Request waiter, Holdings holdings, Topology topology) {
        List<Lease> spent = vacant(waiter, holdings.ids(SPENT));
        if (spent.isEmpty() && prospects.canServeNow(waiter)) {
            return Optional.empty();
        }
        return serve(waiter, holdings, spent, vacant(waiter, holdings.ids(IDLE)), topology)
                .or(() -> giveAndQueue(spent, waiter));
    }

    /** For a waiter that could otherwise only wait for ever. */
    Optional<Swap> lastResort(Request waiter, Holdings holdings, Topology topology) {
        List<Lease> idle = vacant(waiter, holdings.ids(IDLE, DOUBTFUL));
        return serve(waiter, holdings, List.of(), idle, topology)
                .or(() -> giveAndQueue(idle, waiter)
                        .filter(swap -> Deadlock.without(allocations.view(waiter.pool()), holdings.ids(KEPT))
                                .canServe(waiter)));
    }

    /** Whether one of its idle leases had a process when last read. That one has just left, as the next reading shows. */
    boolean awaitsReading(Request waiter, Holdings holdings) {
        return holdings.ids(IDLE, DOUBTFUL).stream()
                .flatMap(id -> grants.granted(id).stream())
                .anyMatch(lease -> !isVacant(lease, waiter));
    }

    /** Gives the spent leases and as few of the idle ones as will do, in its own pool or else in one that is lent to it. */
    private Optional<Swap> serve(
            Request waiter, Holdings holdings, List<Lease> spent, List<Lease> idle, Topology topology) {
        List<Optional<String>> pools = Stream.concat(
                        Stream.of(waiter.pool()),
                        holdings.ids(LENT).stream()
                                .map(grants::granted)
                                .flatMap(Optional::stream)
                                .map(lent -> Optional.of(lent.id())))
                .toList();
        for (int count = 0; count <= idle.size(); count++) {
            List<Lease> given =
                    Stream.concat(spent.stream(), idle.stream().limit(count)).toList();
            for (Optional<String> pool : pools) {
                Optional<List<Gpu>> gpus = choose(waiter, pool, given, topology);
                if (gpus.isPresent()) {
                    return Optional.of(new Swap(given, pool, gpus));
                }
            }
        }
        return Optional.empty();
    }

    /** One that will not wait keeps what it has. */
    private static Optional<Swap> giveAndQueue(List<Lease> given, Request waiter) {
        boolean gives =
                waiter.manner() == Request.Manner.WAIT || waiter.tenure().shared();
        return Optional.of(new Swap(given, waiter.pool(), Optional.empty())).filter(swap -> gives && !given.isEmpty());
    }

    private List<Lease> vacant(Request waiter, List<String> ids) {
        return ids.stream()
                .flatMap(id -> grants.granted(id).stream())
                .filter(lease -> isVacant(lease, waiter))
                .toList();
    }

    private boolean isVacant(Lease lease, Request waiter) {
        return lease.tenure().shared()
                || lease.among(allocations.view(lease.pool())).stream()
                        .allMatch(status -> waiter.owner().isAloneAmong(status.processes()));
    }

    /** From the GPUs of those leases, those that are free, and those on which only the waiter still has a context. */
    private Optional<List<Gpu>> choose(Request waiter, Optional<String> pool, List<Lease> given, Topology topology) {
        List<GpuStatus> view = allocations.view(pool);
        List<Gpu> own = view.stream()
                .filter(status -> status.inService() && waiter.owner().isAloneAmong(status.processes()))
                .filter(status ->
                        status.leases().isEmpty() ? !status.processes().isEmpty() : given.containsAll(status.leases()))
                .map(GpuStatus::gpu)
                .toList();
        if (!pool.equals(waiter.pool())) {
            Availability lent = Availability.ofFree(view);
            return waiter.tenure().shared() && lent.canServe(waiter)
                    ? Optional.of(lent.take(waiter, topology))
                    : Placement.choose(waiter, own, lent.gpus(), topology);
        }
        List<Lease> rest = allocations.leases().stream()
                .filter(lease -> !given.contains(lease))
                .toList();
        return waiter.tenure().shared() || (own.isEmpty() && given.isEmpty()) || !new Quotas(rest).allows(waiter)
                ? Optional.empty()
                : Placement.choose(waiter, own, prospects.openTo(waiter), topology);
    }
}
