package org.gpulease.server.hardware;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpulease.lease.Activity;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.node.accounts.Accounts;
import org.gpulease.node.gpu.Device;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.server.store.Marks;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns what an attached GPU says, and its drain or quarantine, into a {@link Reading}. For the GPU's lane. */
final class GpuReader {
    private static final Logger LOG = LoggerFactory.getLogger(GpuReader.class);

    private final Device device;
    private final Optional<Gpu> parent;
    private final boolean split;
    private final Marks marks;
    private final IdleMemory idleMemory;
    private final Supplier<Optional<String>> withheld;
    private final Set<Integer> fatalXids;
    private final Set<Integer> loggedXids = new HashSet<>();
    private volatile String defect = "";
    private volatile List<CompletableFuture<?>> namesAwaited = List.of();
    private Activity activity = Activity.UNKNOWN;

    /**
     * For a GPU or a MIG instance.
     *
     * @param parent the GPU that it is an instance of
     * @param split whether it has instances, which are leased in its place
     * @param withheld why no GPU of this driver may be leased, if that is so
     */
    GpuReader(
            Device device,
            Optional<Gpu> parent,
            boolean split,
            Marks marks,
            Set<Integer> fatalXids,
            Supplier<Optional<String>> withheld) {
        this.device = device;
        this.parent = parent;
        this.split = split;
        this.marks = marks;
        this.idleMemory = new IdleMemory(device.gpu(), marks);
        this.withheld = withheld;
        this.fatalXids = fatalXids;
    }

    /** The defect that it showed last, or "". */
    String defect() {
        return defect;
    }

    /** The look-ups of users that the last reading went without. None of them is slow to complete. */
    List<CompletableFuture<?>> namesAwaited() {
        return namesAwaited;
    }

    /**
     * Reads the GPU.
     *
     * @param thorough whether to ask about defects and activity too, which a grant does not wait for
     */
    Reading examine(ComputeMode mode, boolean thorough) throws DriverException {
        Gpu gpu = device.gpu();
        List<Integer> xids = device.newXids();
        for (int xid : xids) {
            if (fatalXids.contains(xid)) {
                marks.record(gpu, mark -> mark.quarantined("the driver reported Xid " + xid));
            } else if (loggedXids.add(xid)) {
                LOG.info("GPU {} reported Xid {}, which is not among fatal-xids", gpu.index(), xid);
            }
        }
        // Whether some Xids are fatal shows only in the defect that comes with them.
        if (thorough || !xids.isEmpty()) {
            checkDefect();
        }
        if (thorough) {
            activity = device.activity();
        }
        List<Integer> processes = device.computeProcesses();
        Optional<Reading> quarantine = quarantine();
        if (quarantine.isPresent()) {
            return quarantine.get();
        }
        Optional<String> drain = withheld.get()
                .or(() -> marked(Marks.Mark::drain))
                .or(() -> split ? Optional.of("split into MIG instances") : Optional.empty());
        return new Reading.Working(
                mode, processes, usersOf(processes), processes.isEmpty() ? unlistedBytes() : 0, drain, activity);
    }

    /** Leaves out those whose names have yet to come, since a lane must not wait for the name service. */
    private Map<Integer, String> usersOf(List<Integer> processes) {
        Map<Integer, String> users = new HashMap<>();
        List<CompletableFuture<?>> awaited = new ArrayList<>();
        for (int pid : processes) {
            Accounts.uidOf(pid).map(Accounts::nameIfQuick).ifPresent(name -> {
                if (name.isDone()) {
                    name.join().ifPresent(user -> users.put(pid, user));
                } else {
                    awaited.add(name);
                }
            });
        }
        namesAwaited = awaited;
        return users;
    }

    private long unlistedBytes() throws DriverException {
        OptionalLong used = device.unlistedBytes();
        return used.isEmpty() || idleMemory.isIdle(used.getAsLong()) ? 0 : used.getAsLong();
    }

    private void checkDefect() throws DriverException {
        String found = device.defect().orElse("");
        defect = found;
        marks.record(device.gpu(), mark -> {
            if (found.isEmpty()) {
                // Its counter has been reset, so the same words would now mean a new error.
                return mark.excusing("");
            }
            return found.equals(mark.excused()) ? mark : mark.quarantined(found);
        });
    }

    Reading failed(DriverException e) {
        if (e.isLasting()) {
            marks.record(device.gpu(), mark -> mark.quarantined(e.getMessage()));
        }
        return quarantine().orElse(new Reading.Faulty(e.getMessage()));
    }

    private Optional<Reading> quarantine() {
        return marked(Marks.Mark::quarantine)
                .map(reason -> new Reading.Faulty(reason + "; out of service until 'gpulease resume "
                        + parent.orElse(device.gpu()).index() + "'"));
    }

    private Optional<String> marked(Function<Marks.Mark, String> kind) {
        return Stream.concat(Stream.of(device.gpu()), parent.stream())
                .map(marks::of)
                .map(kind)
                .filter(reason -> !reason.isEmpty())
                .findFirst();
    }
}
