package org.gpulease.server.jobs;

import static java.util.stream.Collectors.toSet;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.gpulease.api.Describe;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.LeaseTable;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.DeviceFence;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.core.Threads;
import org.gpulease.server.owners.Reaper;
import org.gpulease.server.session.Node;

/**
 * Ends what a job left on its GPUs. A process must provably be the job's: in its session or its fence, or seen
 * descending from one that is. Its environment is no proof. Anything else is left alone, and keeps its GPU busy.
 */
final class Strays implements Conductor.Listener {
    private final Node node;
    private final JobFiles files;
    private final BatchSystems systems;
    private final Executor thread = Threads.serial("strays");

    /** By job id: processes on its GPUs that were shown to be its own, in case they detach from it later. */
    private final Map<String, Set<ProcessId>> proven = new HashMap<>();

    Strays(Node node, JobFiles files, BatchSystems systems) {
        this.systems = systems;
        this.node = node;
        this.files = files;
    }

    @Override
    public void observed(GpuStatus status) {
        if (!status.processes().isEmpty()
                && !status.leases().isEmpty()
                && status.leases().get(0).owner() instanceof Owner.Job job) {
            files.find(job.jobId()).ifPresent(record -> thread.execute(() -> prove(record, status)));
        }
    }

    @Override
    public void ended(Lease lease) {
        if (lease.owner() instanceof Owner.Job job) {
            thread.execute(() -> proven.remove(job.jobId()));
        }
    }

    private void prove(JobRecord record, GpuStatus status) {
        var processes = new ProcSnapshot();
        Set<ProcessId> own = proven.computeIfAbsent(record.run().id(), id -> new HashSet<>());
        own.removeIf(process -> processes.find(process).isEmpty());
        status.processes().stream()
                .filter(pid ->
                        status.userOf(pid).equals(Optional.of(record.run().user())))
                .flatMap(pid -> processes.stat(pid).stream())
                .filter(process -> DeviceFence.holds(process.pid(), record.run().id())
                        || processes.lineage(process).stream()
                                .anyMatch(
                                        ancestor -> own.contains(ancestor.id()) || isRoot(ancestor, record, processes)))
                .forEach(process -> own.add(process.id()));
    }

    /** Whether all that descends from the process is the job's. */
    private boolean isRoot(Stat process, JobRecord record, Processes processes) {
        return systems.find(record.run())
                .filter(system -> switch (system.parent()) {
                    case SESSION_LEADER -> isInSession(process, record, processes);
                    case SUPERVISOR -> process.id().equals(record.run().parent());
                    case SHARED -> system.supervises(record.run().job(), process.id());
                })
                .isPresent();
    }

    private static boolean isInSession(Stat process, JobRecord record, Processes processes) {
        ProcessId leader = record.run().parent();
        // Init stands in for a session that is not known, and everything descends from it.
        return record.onMotherSuperior()
                && leader.pid() != 1
                && process.session() == leader.pid()
                && processes
                        .stat(leader.pid())
                        .map(stat -> stat.id().equals(leader))
                        .orElse(true);
    }

    /**
     * For a job that has ended, before its lease does.
     *
     * @return what its owner should know about its GPUs, or ""
     */
    CompletableFuture<String> clear(JobRecord record, Lease lease) {
        return node.hardware()
                .refresh(lease.gpus())
                .thenCompose(fresh -> node.conductor().query(LeaseTable::gpus))
                .thenApplyAsync(
                        all -> {
                            List<GpuStatus> gpus = all.stream()
                                    .filter(status -> lease.holds(status.gpu().uuid()))
                                    .toList();
                            Set<Integer> onGpus = gpus.stream()
                                    .flatMap(status -> status.processes().stream())
                                    .collect(toSet());
                            proven.getOrDefault(record.run().id(), Set.of()).stream()
                                    .filter(process -> onGpus.contains(process.pid()))
                                    .forEach(process -> Reaper.end(
                                            process,
                                            "job " + record.run().id() + " has ended and left it on a GPU",
                                            thread));
                            return Describe.unavailable(gpus.stream()
                                    .filter(status -> status.state() == GpuStatus.State.FAILED)
                                    .toList());
                        },
                        thread);
    }
}
