package org.gpulease.lease;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The node's GPUs and the leases on them, those still being granted included. */
final class Allocations {
    private record Known(Gpu gpu, Reading reading) {}

    private final Map<Integer, Known> byIndex = new TreeMap<>();
    private final Map<String, Lease> leases = new LinkedHashMap<>();

    /** A cache of the node's view, which is asked for many times between changes. */
    private @Nullable List<GpuStatus> whole;

    /** Returns whether anything has changed that bears on leases. */
    boolean observe(Gpu gpu, Reading reading) {
        whole = null;
        Known before = byIndex.put(gpu.index(), new Known(gpu, reading));
        if (before == null || !before.gpu().equals(gpu)) {
            leases.replaceAll((id, lease) -> lease.withDescribed(gpu));
            return true;
        }
        return !before.reading().withoutActivity().equals(reading.withoutActivity());
    }

    void forgetGpus() {
        whole = null;
        byIndex.clear();
    }

    /** The GPU as the node's pool has it. */
    GpuStatus status(Gpu gpu, Reading reading) {
        return new GpuStatus(gpu, reading, holders(gpu));
    }

    boolean has(Gpu gpu) {
        Known known = byIndex.get(gpu.index());
        return known != null && known.gpu().equals(gpu);
    }

    void put(Lease lease) {
        whole = null;
        leases.put(lease.id(), lease);
    }

    void remove(String id) {
        whole = null;
        leases.remove(id);
    }

    Optional<Lease> lease(String id) {
        return Optional.ofNullable(leases.get(id));
    }

    List<Lease> leases() {
        return List.copyOf(leases.values());
    }

    /** A pool's GPUs in index order, each with the leases beneath the pool that hold it. */
    List<GpuStatus> view(Optional<String> pool) {
        if (pool.isPresent()) {
            return lease(pool.get()).map(this::within).orElse(List.of());
        }
        if (whole == null) {
            List<GpuStatus> view = new ArrayList<>();
            for (Known known : byIndex.values()) {
                view.add(status(known.gpu(), known.reading()));
            }
            whole = List.copyOf(view);
        }
        return whole;
    }

    private List<GpuStatus> within(Lease pool) {
        List<GpuStatus> view = new ArrayList<>();
        for (GpuStatus status : view(Optional.empty())) {
            if (pool.holds(status.gpu().uuid())) {
                // A drain keeps GPUs from new holders, and not from the tasks of the one that has them.
                Reading reading = status.reading() instanceof Reading.Working working
                        ? working.withDrain(Optional.empty())
                        : status.reading();
                List<Lease> holders = status.leases();
                view.add(new GpuStatus(
                        status.gpu(), reading, holders.subList(holders.indexOf(pool) + 1, holders.size())));
            }
        }
        return view;
    }

    /** The mode of the innermost lease that has one. */
    Optional<ComputeMode> modeOf(Gpu gpu) {
        Optional<ComputeMode> mode = Optional.empty();
        for (Lease lease : holders(gpu)) {
            mode = lease.mode().isPresent() ? lease.mode() : mode;
        }
        return mode;
    }

    /** Outermost first. */
    private List<Lease> holders(Gpu gpu) {
        List<Lease> holders = new ArrayList<>();
        for (Lease lease : leases.values()) {
            if (lease.holds(gpu.uuid())) {
                holders.add(lease);
            }
        }
        holders.sort(Comparator.comparingInt(this::depth));
        return holders;
    }

    private int depth(Lease lease) {
        return lease.pool().flatMap(this::lease).map(pool -> depth(pool) + 1).orElse(0);
    }
}
