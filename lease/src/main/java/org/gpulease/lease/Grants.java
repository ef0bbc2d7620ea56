package org.gpulease.lease;

import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.gpulease.lease.Effect.SetMode;

/**
 * Takes each grant through its steps: reserve, read the GPUs afresh, store the lease, set the modes. In that order, a
 * crash between any two leaves nothing that recovery cannot see. It also keeps every GPU in the mode of its leases.
 */
final class Grants {
    private enum Phase {
        INSPECT,
        STORE,
        SET_MODES
    }

    /** A grant under way. Its lease is already in the books. */
    record Attempt(long number, Request request, Holdings holdings, Phase step) {
        /** Whether the store may have the lease. */
        boolean reachedStore() {
            return step != Phase.INSPECT;
        }
    }

    private final Allocations allocations;
    private final Consumer<Effect> effects;
    private final Map<String, Attempt> attempts = new LinkedHashMap<>();
    private final Map<String, Optional<ComputeMode>> commanded = new HashMap<>();

    /** The attempts for new leases. The others repeat a grant for a caller that asks again. */
    private final Set<String> reserved = new HashSet<>();

    private long lastNumber;

    Grants(Allocations allocations, Consumer<Effect> effects) {
        this.allocations = allocations;
        this.effects = effects;
    }

    /** The pool is the request's, or a lease that is lent to it. */
    void begin(Request request, Holdings holdings, Optional<String> pool, List<Gpu> gpus, Instant now) {
        allocations.put(new Lease(
                request.id(), request.user(), request.owner(), gpus, pool, request.mode(), now, request.tenure()));
        reserved.add(request.id());
        enter(Phase.INSPECT, request, holdings);
    }

    /** For a caller that asks again after a crash, for a lease that is already stored. */
    void resume(Request request) {
        enter(Phase.SET_MODES, request, Holdings.NONE);
    }

    Optional<Attempt> forLease(String id) {
        return Optional.ofNullable(attempts.get(id));
    }

    /** The lease, unless it is still being granted. */
    Optional<Lease> granted(String id) {
        return allocations.lease(id).filter(lease -> !attempts.containsKey(id));
    }

    /** Empty once the attempt was given up, so that late answers are ignored. */
    Optional<Attempt> numbered(long number) {
        return attempts.values().stream()
                .filter(attempt -> attempt.number() == number)
                .findAny();
    }

    void drop(String id) {
        attempts.remove(id);
        reserved.remove(id);
    }

    boolean isReserved(String id) {
        return reserved.contains(id);
    }

    GpuStatus withoutReservations(GpuStatus status) {
        return new GpuStatus(
                status.gpu(),
                status.reading(),
                status.leases().stream()
                        .filter(lease -> !isReserved(lease.id()))
                        .toList());
    }

    /** Whether one of the attempt's GPUs has turned out to be unfit. */
    boolean isObstructed(Attempt attempt) {
        Lease lease = leaseOf(attempt.request());
        return lease.among(allocations.view(lease.pool())).stream()
                .anyMatch(status -> attempt.step() == Phase.INSPECT
                        ? !isFit(status, lease.owner())
                        : status.state() == GpuStatus.State.FAILED);
    }

    /** Processes are welcome only beside a shared lease that has been granted, or if they are the owner itself. */
    private boolean isFit(GpuStatus status, Owner owner) {
        GpuStatus without = withoutReservations(status);
        boolean ownContext =
                without.leases().isEmpty() && !status.processes().isEmpty() && owner.isAloneAmong(status.processes());
        return without.state() == GpuStatus.State.FREE || (without.inService() && (without.isShared() || ownContext));
    }

    /** After a new start of the driver, every GPU must be told its mode again. */
    void forgetModes() {
        commanded.clear();
    }

    void advance(Attempt attempt) {
        Lease lease = leaseOf(attempt.request());
        if (attempt.step() == Phase.INSPECT) {
            enter(Phase.STORE, attempt.request(), attempt.holdings());
        } else if (attempt.step() == Phase.STORE && !hasItsModes(lease)) {
            enter(Phase.SET_MODES, attempt.request(), attempt.holdings());
        } else {
            drop(lease.id());
            effects.accept(new Effect.Granted(lease));
        }
    }

    /** Whether its GPUs are already in its mode, as when they pass straight from the last holder. The inspection has read their modes. */
    private boolean hasItsModes(Lease lease) {
        for (GpuStatus status : allocations.view(Optional.empty())) {
            Gpu gpu = status.gpu();
            if (lease.holds(gpu.uuid())) {
                Optional<ComputeMode> wanted = allocations.modeOf(gpu);
                if (!wanted.equals(commanded.get(gpu.uuid()))
                        || (wanted.isPresent() && !wanted.equals(status.mode()))) {
                    return false;
                }
            }
        }
        return true;
    }

    private void enter(Phase step, Request request, Holdings holdings) {
        long number = ++lastNumber;
        attempts.put(request.id(), new Attempt(number, request, holdings, step));
        Lease lease = leaseOf(request);
        effects.accept(
                switch (step) {
                    case INSPECT -> new Effect.Inspect(number, lease.gpus(), request);
                    case STORE -> new Effect.Store(number, lease);
                    case SET_MODES ->
                        new Effect.SetModes(
                                number, lease.gpus().stream().map(this::command).toList());
                });
    }

    /** Corrects each GPU's mode, but leaves one that is being handed on as it is: its grant will set it. */
    void alignModes() {
        for (GpuStatus status : allocations.view(Optional.empty())) {
            Gpu gpu = status.gpu();
            if (!allocations.modeOf(gpu).equals(commanded.get(gpu.uuid())) && !isHandedOn(gpu)) {
                effects.accept(command(gpu));
            }
        }
    }

    private boolean isHandedOn(Gpu gpu) {
        return attempts.values().stream()
                .anyMatch(attempt -> attempt.step() != Phase.SET_MODES
                        && leaseOf(attempt.request()).holds(gpu.uuid()));
    }

    private SetMode command(Gpu gpu) {
        var command = new SetMode(gpu, allocations.modeOf(gpu));
        if (allocations.has(gpu)) {
            commanded.put(gpu.uuid(), command.mode());
        }
        return command;
    }

    private Lease leaseOf(Request request) {
        return allocations.lease(request.id()).orElseThrow();
    }
}
