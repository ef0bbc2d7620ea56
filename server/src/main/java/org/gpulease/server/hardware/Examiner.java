package org.gpulease.server.hardware;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpulease.lease.Activity;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.node.gpu.Device;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.node.proc.Accounts;
import org.gpulease.server.store.Marks;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns what an attached GPU says, and what is held against it, into a {@link Reading}. For the GPU's lane. */
final class Examiner {
    private static final Logger LOG = LoggerFactory.getLogger(Examiner.class);

    private final Device device;
    private final Optional<Gpu> parent;
    private final boolean split;
    private final Marks marks;
    private final Set<Integer> fatalXids;
    private final Set<Integer> loggedXids = new HashSet<>();
    private volatile String defect = "";
    private Activity activity = Activity.UNKNOWN;

    /**
     * For a GPU or a MIG instance.
     *
     * @param parent the GPU that it is an instance of
     * @param split whether it has instances, which are leased in its place
     */
    Examiner(Device device, Optional<Gpu> parent, boolean split, Marks marks, Set<Integer> fatalXids) {
        this.device = device;
        this.parent = parent;
        this.split = split;
        this.marks = marks;
        this.fatalXids = fatalXids;
    }

    /** The defect that it showed last, or "". */
    String defect() {
        return defect;
    }

    /**
     * Reads the GPU.
     *
     * @param thorough whether to ask about memory defects and activity too, which a grant does not wait for
     */
    Reading examine(ComputeMode mode, boolean thorough) throws DriverException {
        Gpu gpu = device.gpu();
        for (int xid : device.newXids()) {
            if (fatalXids.contains(xid)) {
                marks.quarantine(gpu, "the driver reported Xid " + xid);
            } else if (loggedXids.add(xid)) {
                LOG.info("GPU {} reported Xid {}, which is not among fatal-xids", gpu.index(), xid);
            }
        }
        if (thorough) {
            checkMemory();
            activity = device.activity();
        }
        List<Integer> processes = device.computeProcesses();
        Optional<Reading> quarantine = quarantine();
        if (quarantine.isPresent()) {
            return quarantine.get();
        }
        Map<Integer, String> users = new HashMap<>();
        processes.forEach(pid -> Accounts.userOf(pid).ifPresent(user -> users.put(pid, user)));
        Optional<String> drain =
                marked(Marks.Mark::drain).or(() -> split ? Optional.of("split into MIG instances") : Optional.empty());
        return new Reading.Working(
                mode, processes, users, processes.isEmpty() ? device.unlistedBytes() : 0, drain, activity);
    }

    private void checkMemory() throws DriverException {
        defect = device.defect().orElse("");
        Marks.Mark mark = marks.of(device.gpu());
        if (!defect.isEmpty() && !defect.equals(mark.excused())) {
            marks.quarantine(device.gpu(), defect);
        } else if (defect.isEmpty() && !mark.excused().isEmpty()) {
            // Its counter has been reset, so the same words would now mean a new error.
            marks.forgetExcuse(device.gpu());
        }
    }

    Reading failed(DriverException e) {
        if (e.isLasting()) {
            marks.quarantine(device.gpu(), e.getMessage());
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
