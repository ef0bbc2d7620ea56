package org.gpulease.api;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Reading;

/** Words for holders and GPUs, the same in every message. */
public final class Describe {
    private Describe() {}

    /** As in "job 12.head of alice" or "alice's bash (pid 4711)". */
    public static String holder(String user, Owner owner) {
        if (owner instanceof Owner.Program program) {
            String kept = program.keptBy().isEmpty() ? "" : keptBy(program.keptBy(), program.lingers());
            return "%s's %s (pid %d)%s"
                    .formatted(user, program.name(), program.process().pid(), kept);
        }
        return "job " + ((Owner.Job) owner).jobId() + " of " + user;
    }

    /** What follows an owner's name if other processes keep its lease, or may be about to use it. */
    public static String keptBy(String processes, boolean lingers) {
        return (lingers ? ", which lingers for " : " through ") + processes;
    }

    /** Why a GPU is in its state, or "" if it is free. */
    public static String reason(GpuStatus status) {
        return reason(status, true);
    }

    /** The {@link #reason}, for where the holders are shown beside it. */
    public static String remark(GpuStatus status) {
        return reason(status, false);
    }

    private static String reason(GpuStatus status, boolean withHolder) {
        if (!(status.reading() instanceof Reading.Working working)) {
            return ((Reading.Faulty) status.reading()).reason();
        }
        List<String> parts = new ArrayList<>(working.drain().stream().toList());
        if (!status.leases().isEmpty()) {
            Lease first = status.leases().get(0);
            if (withHolder) {
                parts.add((status.isShared() ? "shared by " : "held by ") + holder(first.user(), first.owner()));
            }
            if (!status.intruders().isEmpty()) {
                parts.add("also used without a lease by " + processes(status, status.intruders()));
            }
        } else if (!status.processes().isEmpty()) {
            parts.add("used without a lease by " + processes(status, status.processes()));
        } else if (working.mode() == ComputeMode.PROHIBITED) {
            parts.add("set to compute mode prohibited");
        } else if (working.inUse() && parts.isEmpty()) {
            parts.add((working.unlistedBytes() >> 20) + " MiB in use, though the driver lists no process");
        }
        return String.join(", ", parts);
    }

    private static String processes(GpuStatus status, List<Integer> pids) {
        return pids.stream()
                .map(pid -> "pid " + pid
                        + status.userOf(pid).map(user -> " of " + user).orElse(""))
                .collect(joining(", "));
    }

    /** Those that are not free, grouped by reason, as in "GPU 0,1: held by ...; GPU 2: ...". */
    public static String unavailable(List<GpuStatus> gpus) {
        Map<String, List<Gpu>> byReason = new LinkedHashMap<>();
        gpus.stream()
                .filter(status -> status.state() != GpuStatus.State.FREE)
                .forEach(status -> byReason.computeIfAbsent(reason(status), reason -> new ArrayList<>())
                        .add(status.gpu()));
        return byReason.entrySet().stream()
                .map(group -> "GPU " + Gpu.indices(group.getValue()) + ": " + group.getKey())
                .collect(joining("; "));
    }

    /** To the nearest GiB, as cards are sold and as {@code --min-memory} counts. */
    public static String memory(Gpu gpu) {
        return Math.round(gpu.memoryBytes() / (double) (1L << 30)) + "G";
    }
}
