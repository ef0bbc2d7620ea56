package org.gpulease.lease;

import static org.gpulease.lease.Holdings.Kind.DOUBTFUL;
import static org.gpulease.lease.Holdings.Kind.IDLE;
import static org.gpulease.lease.Holdings.Kind.LENT;
import static org.gpulease.lease.Holdings.Kind.SPENT;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.gpulease.lease.Grants.Attempt;
import org.gpulease.lease.Refusal.Reason;
import org.gpulease.lease.Request.Manner;

/** The lease rules for one node: events in, effects out. It has no I/O, threads or clock, and one thread owns it. */
public final class LeaseTable {
    public static final int MOST_WAITERS_PER_USER = WaitQueue.MOST_PER_USER;
    public static final int MOST_WAITERS_PER_NODE = WaitQueue.MOST_PER_NODE;

    private static final Optional<String> NODE = Optional.empty();

    private final List<Effect> effects = new ArrayList<>();
    private final Allocations allocations = new Allocations();
    private final WaitQueue queue = new WaitQueue();
    private final Grants grants = new Grants(allocations, effects::add);
    private final Prospects prospects = new Prospects(allocations, queue);
    private final Reuse reuse = new Reuse(allocations, grants, prospects);
    private final Deadlock deadlock = new Deadlock(allocations, queue, grants);

    /** Those that joined the queue during this event, and have yet to hear whether they wait. */
    private final List<Request> arrivals = new ArrayList<>();

    private final Set<String> toldToWait = new HashSet<>();
    private final Set<String> outOfPatience = new HashSet<>();

    private Topology topology = Topology.UNKNOWN;

    /** The time of the event that is being applied. */
    private Instant now = Instant.EPOCH;

    public List<Effect> apply(Event event, Instant time) {
        if (event instanceof Event.Observed observed && !allocations.observe(observed.gpu(), observed.reading())) {
            return List.of();
        }
        now = time;
        handle(event);
        Stream.concat(queue.holders().stream(), arrivals.stream())
                .distinct()
                .toList()
                .forEach(this::reuse);
        // Each refusal may let through those who were behind it.
        do {
            queue.pools().forEach(this::serve);
        } while (breakDeadlock() || answerArrivals());
        grants.alignModes();
        List<Effect> result = List.copyOf(effects);
        effects.clear();
        return result;
    }

    /** The node's GPUs, with leases that are only reserved too, since nobody else can have those GPUs. */
    public List<GpuStatus> gpus() {
        return allocations.view(NODE);
    }

    /** A GPU that has just been observed, with its granted leases. A reservation has no claim on what runs there. */
    public GpuStatus status(Event.Observed observed) {
        return grants.withoutReservations(allocations.status(observed.gpu(), observed.reading()));
    }

    public Topology topology() {
        return topology;
    }

    /** The leases that have been granted. */
    public List<Lease> leases() {
        return allocations.leases().stream()
                .filter(lease -> grants.forLease(lease.id()).isEmpty())
                .toList();
    }

    public Optional<Lease> lease(String id) {
        return grants.granted(id);
    }

    public boolean hasWaiters() {
        return !queue.pools().isEmpty();
    }

    public List<Request> waiting() {
        return queue.all();
    }

    /** The GPUs that somebody waits for while a process is on them, unleased or in a lease to be reused. No event tells when it leaves. */
    public List<Gpu> contested() {
        Stream<Optional<String>> reusable = queue.holders().stream()
                .flatMap(waiter -> queue.holdingsOf(waiter).ids(SPENT, IDLE, DOUBTFUL, LENT).stream())
                .map(Optional::of);
        return Stream.concat(queue.pools().stream(), reusable)
                .distinct()
                .flatMap(pool -> allocations.view(pool).stream())
                .filter(status -> status.state() == GpuStatus.State.BUSY)
                .map(GpuStatus::gpu)
                .distinct()
                .toList();
    }

    /** The GPUs that a prologue could have now. */
    public List<Gpu> openToStartingJobs() {
        return prospects.openToStartingJobs();
    }

    /** The free GPUs that the request would not be taking from a waiter to whom it must give way. */
    public List<Gpu> openTo(Request request) {
        return prospects.openTo(request);
    }

    public Obstacles obstaclesTo(Request request) {
        return prospects.obstaclesTo(request);
    }

    private void handle(Event event) {
        if (event instanceof Event.Recovered recovered) {
            recover(recovered.leases());
        } else if (event instanceof Event.DriverStarted) {
            allocations.forgetGpus();
            grants.forgetModes();
            topology = Topology.UNKNOWN;
        } else if (event instanceof Event.Wired wired) {
            topology = wired.topology();
        } else if (event instanceof Event.Requested requested) {
            admit(requested.request(), requested.holdings());
        } else if (event instanceof Event.HoldingsChanged changed) {
            queue.setHoldings(changed.requestId(), changed.holdings());
        } else if (event instanceof Event.Stopped stopped) {
            setStopped(stopped.requestId(), stopped.stopped());
        } else if (event instanceof Event.TimedOut timedOut) {
            grants.forLease(timedOut.requestId()).ifPresent(attempt -> outOfPatience.add(timedOut.requestId()));
            queue.find(timedOut.requestId()).ifPresent(waiter -> refuse(waiter, Reason.TIMED_OUT));
        } else if (event instanceof Event.Ended ended) {
            end(ended.id());
        } else if (event instanceof Event.StepDone done) {
            grants.numbered(done.attempt()).ifPresent(attempt -> afterStep(attempt, Optional.empty()));
        } else if (event instanceof Event.StepFailed failed) {
            grants.numbered(failed.attempt()).ifPresent(attempt -> afterStep(attempt, Optional.of(failed.reason())));
        } else if (event instanceof Event.OwnerChanged changed) {
            lease(changed.leaseId()).ifPresent(lease -> update(lease.withOwner(changed.owner())));
        } else if (event instanceof Event.ModeChanged changed) {
            lease(changed.leaseId()).ifPresent(lease -> update(lease.withMode(changed.mode())));
        }
    }

    private void recover(List<Lease> stored) {
        stored.forEach(allocations::put);
        for (Lease lease : stored) {
            if (lease.pool().isPresent()
                    && lease.pool().flatMap(allocations::lease).isEmpty()) {
                update(lease.withPool(NODE));
            }
        }
    }

    private void admit(Request request, Holdings holdings) {
        if (grants.forLease(request.id()).isPresent()) {
            return;
        }
        if (allocations.lease(request.id()).isPresent()) {
            grants.resume(request);
        } else if (request.pool().isPresent()
                && request.pool().flatMap(this::lease).isEmpty()) {
            refuse(request, Reason.ENDED);
        } else if (!Availability.ofFree(allocations.view(request.pool())).couldEverServe(request)) {
            refuse(request, Reason.NEVER);
        } else if (!queue.hasRoomFor(request)) {
            refuse(request, Reason.QUEUE_FULL);
        } else if (request.manner() == Manner.STARTING_JOB) {
            Placement.choose(request, List.of(), openToStartingJobs(), topology)
                    .ifPresentOrElse(gpus -> grant(request, NODE, gpus), () -> refuse(request, Reason.NONE_FREE));
        } else {
            queue.add(request, holdings);
            arrivals.add(request);
        }
    }

    private void afterStep(Attempt attempt, Optional<String> failure) {
        Request request = attempt.request();
        if (grants.isObstructed(attempt)) {
            abandon(attempt);
            if (outOfPatience.contains(request.id())) {
                refuse(request, Reason.TIMED_OUT);
            } else {
                admit(request, attempt.holdings());
            }
        } else if (failure.isPresent()) {
            abandon(attempt);
            refuse(request, Reason.STEP_FAILED, failure.get());
        } else {
            grants.advance(attempt);
            if (grants.forLease(request.id()).isEmpty()) {
                forgetCaller(request.id());
            }
        }
    }

    private void abandon(Attempt attempt) {
        allocations.lease(attempt.request().id()).ifPresent(lease -> remove(lease, attempt.reachedStore()));
    }

    private void end(String id) {
        queue.find(id).ifPresent(waiter -> refuse(waiter, Reason.ENDED));
        grants.forLease(id).ifPresent(attempt -> {
            abandon(attempt);
            refuse(attempt.request(), Reason.ENDED);
        });
        allocations.lease(id).ifPresent(lease -> remove(lease, true));
    }

    /** Leases taken from one that ends move up to its pool, since their programs may still run. */
    private void remove(Lease lease, boolean stored) {
        Optional<String> asPool = Optional.of(lease.id());
        List.copyOf(queue.line(asPool).all()).forEach(waiter -> end(waiter.id()));
        for (Lease inner : allocations.leases()) {
            if (inner.pool().equals(asPool) && grants.forLease(inner.id()).isPresent()) {
                end(inner.id());
            } else if (inner.pool().equals(asPool)) {
                update(inner.inPlaceOf(lease));
            }
        }
        if (stored) {
            effects.add(new Effect.Forget(lease, !grants.isReserved(lease.id())));
        }
        grants.drop(lease.id());
        allocations.remove(lease.id());
    }

    private void update(Lease lease) {
        allocations.put(lease);
        effects.add(new Effect.Update(lease));
    }

    private void setStopped(String id, boolean stopped) {
        grants.forLease(id)
                .filter(attempt -> stopped && !attempt.reachedStore() && !outOfPatience.contains(id))
                .ifPresent(attempt -> {
                    abandon(attempt);
                    admit(attempt.request(), attempt.holdings());
                });
        queue.find(id)
                .filter(waiter -> waiter.manner() == (stopped ? Manner.WAIT : Manner.STOPPED))
                .ifPresent(waiter ->
                        queue.add(waiter.withManner(stopped ? Manner.STOPPED : Manner.WAIT), queue.holdingsOf(waiter)));
    }

    private void reuse(Request waiter) {
        if (waiter.owner() instanceof Owner.Program && queue.find(waiter.id()).equals(Optional.of(waiter))) {
            reuse.swapFor(waiter, queue.holdingsOf(waiter), topology).ifPresent(swap -> carryOut(swap, waiter));
        }
    }

    private void carryOut(Reuse.Swap swap, Request waiter) {
        swap.given().forEach(lease -> remove(lease, true));
        swap.gpus().ifPresent(gpus -> grant(waiter, swap.pool(), gpus));
    }

    private void serve(Optional<String> pool) {
        Availability available = Availability.ofFree(allocations.view(pool));
        Map<Request, List<Gpu>> served = new LinkedHashMap<>();
        var quotas = new Quotas(allocations.leases());
        queue.line(pool).walk(waiter -> {
            if (available.isEmpty() || !quotas.allows(waiter)) {
                return false;
            } else if (waiter.manner() == Manner.KEEP_PLACE || !available.canServe(waiter)) {
                available.keepFor(waiter);
                return false;
            }
            served.put(waiter, available.take(waiter, topology));
            quotas.charge(waiter);
            return true;
        });
        served.forEach((waiter, gpus) -> grant(waiter, pool, gpus));
    }

    private void grant(Request request, Optional<String> pool, List<Gpu> gpus) {
        Holdings holdings = queue.holdingsOf(request);
        queue.remove(request.id());
        grants.begin(request, holdings, pool, gpus, now);
    }

    /** Serves or refuses one waiter that could only wait for ever. Returns whether it did. */
    private boolean breakDeadlock() {
        return deadlock.victim()
                .map(victim -> {
                    Request waiter = victim.waiter();
                    Holdings holdings = queue.holdingsOf(waiter);
                    if (reuse.awaitsReading(waiter, holdings)) {
                        return false;
                    }
                    reuse.lastResort(waiter, holdings, topology)
                            .ifPresentOrElse(swap -> carryOut(swap, waiter), () -> refuse(waiter, victim.reason()));
                    return true;
                })
                .orElse(false);
    }

    /** Returns whether one was refused, which may let those behind it through. */
    private boolean answerArrivals() {
        boolean refused = false;
        for (Request request : arrivals) {
            if (queue.find(request.id()).isEmpty()) {
                continue;
            }
            if (request.manner() == Manner.NO_WAIT) {
                refuse(request, prospects.isOverQuota(request) ? Reason.OVER_QUOTA : Reason.NONE_FREE);
                refused = true;
            } else if (request.manner() == Manner.WAIT && toldToWait.add(request.id())) {
                effects.add(new Effect.Waiting(obstaclesTo(request)));
            }
        }
        arrivals.clear();
        return refused;
    }

    private void refuse(Request request, Reason reason) {
        refuse(request, reason, "");
    }

    private void refuse(Request request, Reason reason, String detail) {
        queue.remove(request.id());
        forgetCaller(request.id());
        // A whole queue can end at once, and nobody needs to hear who was ahead.
        Obstacles obstacles = reason == Reason.ENDED
                ? new Obstacles(request, List.of(), 0, Optional.empty(), false)
                : obstaclesTo(request);
        effects.add(new Effect.Refused(new Refusal(reason, obstacles, detail)));
    }

    private void forgetCaller(String id) {
        toldToWait.remove(id);
        outOfPatience.remove(id);
    }
}
