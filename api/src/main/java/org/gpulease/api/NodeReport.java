package org.gpulease.api;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.gpulease.lease.Capability;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuFilter;
import org.jspecify.annotations.Nullable;

/**
 * A node as people see it. Its JSON is that of {@code status --json}, whose names users' scripts read, and daemons send
 * it to each other. What is null is left out.
 *
 * @param profile what is simulated
 * @param waitingCount of which {@code waiting} may have only the first
 */
public record NodeReport(
        String node,
        boolean simulated,
        @Nullable String profile,
        @Nullable String driverFault,
        List<Card> gpus,
        int waitingCount,
        List<Waiter> waiting) {
    /**
     * One GPU.
     *
     * @param remark the part of the reason that its leases do not tell
     * @param available whether a new request could have it now
     * @param leaseCount of which {@code leases} may have only the first
     */
    public record Card(
            int index,
            String uuid,
            int minor,
            String name,
            long memoryMiB,
            String capability,
            String state,
            String reason,
            String remark,
            boolean available,
            String computeMode,
            @Nullable Integer utilisation,
            @Nullable Long usedMemoryMiB,
            @Nullable Long watts,
            List<Integer> processes,
            int leaseCount,
            List<Holder> leases) {
        public Card {
            processes = List.copyOf(processes);
            leases = List.copyOf(leases);
        }

        public Gpu toGpu() {
            String[] version = capability.split("\\.", 2);
            var parsed = new Capability(Integer.parseInt(version[0]), Integer.parseInt(version[1]));
            return new Gpu(index, uuid, minor, name, memoryMiB << 20, parsed);
        }

        public boolean matches(GpuFilter filter) {
            return filter.matches(toGpu());
        }
    }

    /** A user's job, or else a user's process. */
    public interface Party {
        String user();

        @Nullable
        String job();

        @Nullable
        String jobName();

        @Nullable
        Integer pid();

        @Nullable
        String program();
    }

    /**
     * A lease.
     *
     * @param keptBy the processes that keep it from ending
     * @param lingers true if those are only a guess
     * @param seconds its age, by its own node's clock
     */
    public record Holder(
            String user,
            @Nullable String job,
            @Nullable String jobName,
            @Nullable Integer pid,
            @Nullable String program,
            @Nullable String keptBy,
            @Nullable Boolean lingers,
            String since,
            long seconds,
            boolean shared,
            @Nullable String until)
            implements Party {}

    /**
     * A request in the queue.
     *
     * @param place from 1, among those that wait for the same pool
     * @param kind what it asks of its GPUs, or ""
     */
    public record Waiter(
            String user,
            @Nullable String job,
            @Nullable String jobName,
            @Nullable Integer pid,
            @Nullable String program,
            String since,
            long seconds,
            int place,
            int count,
            String kind,
            String reason)
            implements Party {}

    public NodeReport {
        requireNonNull(node, "no node is named");
        gpus = List.copyOf(gpus);
        waiting = List.copyOf(waiting);
    }

    public NodeReport withGpus(List<Card> some) {
        return new NodeReport(node, simulated, profile, driverFault, some, waitingCount, waiting);
    }

    public NodeReport named(String name) {
        return new NodeReport(name, simulated, profile, driverFault, gpus, waitingCount, waiting);
    }
}
