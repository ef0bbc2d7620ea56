package org.gpulease.monitoring.reports;

import static java.util.stream.Collectors.joining;

import java.time.Instant;
import java.util.OptionalLong;
import java.util.StringJoiner;
import org.gpulease.api.Describe;
import org.gpulease.api.NodeReport;
import org.gpulease.api.NodeStatus;
import org.gpulease.api.Text;
import org.gpulease.lease.Activity;
import org.gpulease.lease.Capability;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuFilter;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Lineup;
import org.gpulease.lease.Owner;
import org.gpulease.lease.Request;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.jspecify.annotations.Nullable;

/** Puts a node's status into words. What users chose, such as a job's name, comes out printable. */
final class NodeReporter {
    private final Instant now;
    private final ProcSnapshot processes = new ProcSnapshot();

    /** The fields that say whose a lease or request is. */
    private record Who(
            @Nullable String job,
            @Nullable String jobName,
            @Nullable Integer pid,
            @Nullable String program,
            @Nullable String keptBy) {}

    NodeReporter(Instant now) {
        this.now = now;
    }

    /** @param most how many to list of the waiters, and of each GPU's leases */
    NodeReport of(NodeStatus status, int most) {
        Lineup lineup = Lineup.of(status.gpus(), status.waiting());
        return new NodeReport(
                Text.printable(status.node()),
                status.simulated().isPresent(),
                status.simulated().map(Text::printable).orElse(null),
                status.driverFault().map(Text::printable).orElse(null),
                status.gpus().stream()
                        .map(gpu -> card(gpu, lineup.kept().contains(gpu.gpu()), most))
                        .toList(),
                status.waiting().size(),
                lineup.places().stream().limit(most).map(this::waiter).toList());
    }

    private NodeReport.Card card(GpuStatus status, boolean kept, int most) {
        Gpu gpu = status.gpu();
        Activity activity = status.activity();
        return new NodeReport.Card(
                gpu.index(),
                gpu.uuid(),
                gpu.minor(),
                Text.printable(gpu.name()),
                gpu.memoryBytes() >> 20,
                gpu.capability().toString(),
                status.state().toString(),
                Text.printable(Describe.reason(status)),
                kept ? "kept for a request in the queue" : Text.printable(Describe.remark(status)),
                status.state() == GpuStatus.State.FREE && !kept,
                status.mode().map(ComputeMode::toString).orElse("unknown"),
                activity.utilisation().isPresent() ? activity.utilisation().getAsInt() : null,
                inUnits(activity.usedBytes(), 1 << 20),
                inUnits(activity.milliwatts(), 1000),
                status.processes(),
                status.leases().size(),
                status.leases().stream().limit(most).map(this::holder).toList());
    }

    private static @Nullable Long inUnits(OptionalLong amount, long unit) {
        return amount.isPresent() ? amount.getAsLong() / unit : null;
    }

    private NodeReport.Holder holder(Lease lease) {
        Who who = who(lease.owner());
        // 'gpulease run' has exec'd its command since the grant, so the name is read again.
        String program = lease.owner() instanceof Owner.Program owner
                ? processes
                        .find(owner.process())
                        .map(Stat::name)
                        .map(Text::printable)
                        .orElse(who.program())
                : null;
        return new NodeReport.Holder(
                Text.printable(lease.user()),
                who.job(),
                who.jobName(),
                who.pid(),
                program,
                who.keptBy(),
                (lease.owner() instanceof Owner.Program owner && owner.lingers()) ? true : null,
                lease.since().toString(),
                age(lease.since()),
                lease.tenure().shared(),
                lease.tenure()
                        .timeLimit()
                        .map(lease.since()::plus)
                        .map(Instant::toString)
                        .orElse(null));
    }

    private NodeReport.Waiter waiter(Lineup.Place place) {
        Request request = place.request();
        Who who = who(request.owner());
        return new NodeReport.Waiter(
                Text.printable(request.user()),
                who.job(),
                who.jobName(),
                who.pid(),
                who.program(),
                request.arrival().toString(),
                age(request.arrival()),
                place.number(),
                request.count(),
                kind(request),
                reason(place));
    }

    private Who who(Owner owner) {
        if (owner instanceof Owner.Program program) {
            String keptBy = program.keptBy().isEmpty() ? null : Text.printable(program.keptBy());
            return new Who(null, null, program.process().pid(), Text.printable(program.name()), keptBy);
        }
        var job = (Owner.Job) owner;
        return new Who(job.jobId(), job.name().isEmpty() ? null : Text.printable(job.name()), null, null, null);
    }

    private long age(Instant since) {
        return Math.max(0, now.getEpochSecond() - since.getEpochSecond());
    }

    /** As in "V100 32G+ cc7.0+ shared". */
    private static String kind(Request request) {
        GpuFilter filter = request.filter();
        var kind = new StringJoiner(" ");
        if (!filter.model().isEmpty()) {
            kind.add(Text.printable(filter.model()));
        }
        if (filter.minMemoryBytes() > 0) {
            kind.add((long) Math.ceil(filter.minMemoryBytes() / (double) (1L << 30)) + "G+");
        }
        if (!filter.minCapability().equals(Capability.UNKNOWN)) {
            kind.add("cc" + filter.minCapability() + "+");
        }
        if (!filter.indices().isEmpty()) {
            kind.add("of "
                    + filter.indices().stream().sorted().map(String::valueOf).collect(joining(",")));
        }
        if (request.tenure().shared()) {
            kind.add("shared");
        }
        return kind.toString();
    }

    /** Why it waits. No reason has the name of a GPU's state in it, since scripts grep for those. */
    private static String reason(Lineup.Place place) {
        Request request = place.request();
        String where = request.pool()
                .map(pool -> Owner.Job.isLeaseId(pool) ? " in its job" : " in its run")
                .orElse("");
        return switch (place.hindrance()) {
            case STOPPED -> "stopped, and passed over";
            case OVER_QUOTA -> "user's limit is " + Text.gpus(request.quota());
            case OUT_OF_SERVICE -> "too few in service" + where;
            case TOO_FEW_FREE -> (place.free() == 0 ? "none" : "only " + place.free()) + " available" + where;
            case EARLIER_REQUEST -> "behind an earlier request" + where;
            case NONE -> request.manner() == Request.Manner.KEEP_PLACE ? "its job's other hosts" : "being served";
        };
    }
}
