package org.gpulease.lease;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The node's GPUs and the leases on them, those still being granted included. */
final class Books {
    private record Known(Gpu gpu, Reading reading) {}

    private final Map<Integer, Known> byIndex = new TreeMap<>();
    private final Map<String, Lease> leases = new LinkedHashMap<>();

    /** Returns whether anything has changed that bears on leases. */
    boolean observe(Gpu gpu, Reading reading) {
        Known before = byIndex.put(gpu.index(), new Known(gpu, reading));
        if (before == null || !before.gpu().equals(gpu)) {
            leases.replaceAll((id, lease) -> lease.withDescribed(gpu));
            return true;
        }
        return !before.reading().withoutActivity().equals(reading.withoutActivity());
    }

    void forgetGpus() {
        byIndex.clear();
    }

    /** The GPU as the node's pool has it. */
    GpuStatus status(Gpu gpu, Reading reading) {
        return new GpuStatus(gpu, reading, holders(gpu));
    }

    List<Gpu> gpus() {
        return byIndex.values().stream().map(Known::gpu).toList();
    }

    void put(Lease lease) {
        leases.put(lease.id(), lease);
    }

    void remove(String id) {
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
        Optional<Lease> poolLease = pool.flatMap(this::lease);
        List<GpuStatus> view = new ArrayList<>();
        for (Known known : byIndex.values()) {
            if (pool.isEmpty()) {
                view.add(status(known.gpu(), known.reading()));
            } else if (poolLease
                    .filter(lease -> lease.holds(known.gpu().uuid()))
                    .isPresent()) {
                // A drain keeps GPUs from new holders, and not from the tasks of the one that has them.
                Reading reading = known.reading() instanceof Reading.Working working
                        ? working.withDrain(Optional.empty())
                        : known.reading();
                List<Lease> holders = holders(known.gpu());
                view.add(new GpuStatus(
                        known.gpu(), reading, holders.subList(holders.indexOf(poolLease.get()) + 1, holders.size())));
            }
        }
        return view;
    }

    /** The mode of the innermost lease that has one. */
    Optional<ComputeMode> modeOf(Gpu gpu) {
        return holders(gpu).stream().flatMap(lease -> lease.mode().stream()).reduce((outer, inner) -> inner);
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
