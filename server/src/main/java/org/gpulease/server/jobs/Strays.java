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
import java.util.stream.Stream;
import org.gpulease.api.Describe;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.LeaseTable;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.job.Answer;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRun;
import org.gpulease.node.fence.DeviceFence;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.core.Conductor;
import org.gpulease.server.owners.Reaper;
import org.gpulease.server.session.Node;
import org.gpulease.server.threads.Threads;

/**
 * Ends what a job left on its GPUs. A process must provably be the job's: in its fence or its session, or seen
 * descending from one that is. Its environment is no proof. Anything else is left alone, and keeps its GPU busy.
 */
final class Strays implements Conductor.Listener {
    private final Node node;
    private final JobFiles files;
    private final BatchSystems systems;
    private final Fences fences;
    private final Executor thread = Threads.serial("strays");

    /** By job id: processes on its GPUs that were shown to be its own, in case they detach from it later. */
    private final Map<String, Set<ProcessId>> proven = new HashMap<>();

    Strays(Node node, JobFiles files, BatchSystems systems, Fences fences) {
        this.fences = fences;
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
                .filter(process -> processes.lineage(process).stream()
                        .anyMatch(ancestor ->
                                own.contains(ancestor.id()) || systems.isRootOf(record, ancestor, processes)))
                .forEach(process -> own.add(process.id()));
    }

    /** For a job that has ended, before its lease does. The note is what its owner should know about its GPUs. */
    CompletableFuture<Answer> clear(JobRecord record, Optional<Lease> share) {
        List<Gpu> gpus = share.map(Lease::gpus).orElse(List.of());
        // Closed first, so that nothing opens a GPU after it has been looked at.
        return fences.close(record.run().id())
                .thenComposeAsync(closed -> node.hardware().refresh(gpus), thread)
                .thenComposeAsync(fresh -> node.conductor().query(LeaseTable::gpus), thread)
                .thenApplyAsync(
                        all -> clear(
                                record.run(),
                                all.stream()
                                        .filter(status -> share.filter(lease ->
                                                        lease.holds(status.gpu().uuid()))
                                                .isPresent())
                                        .toList()),
                        thread);
    }

    private Answer clear(JobRun run, List<GpuStatus> gpus) {
        var processes = new ProcSnapshot();
        Set<Integer> listed =
                gpus.stream().flatMap(status -> status.processes().stream()).collect(toSet());
        // A device file that is open stays usable, whatever the fence then denies.
        Stream<ProcessId> inFence = fences.processesOf(run).stream()
                .filter(pid -> listed.contains(pid)
                        || processes.descriptors(pid).stream().anyMatch(file -> DeviceFence.isGpuFile(file.target())))
                .flatMap(pid -> processes.stat(pid).stream())
                .map(Stat::id);
        Stream.concat(
                        inFence,
                        proven.getOrDefault(run.id(), Set.of()).stream()
                                .filter(process -> listed.contains(process.pid())))
                .distinct()
                .forEach(process -> Reaper.end(process, "job " + run.id() + " has ended and left it on a GPU", thread));
        return Answer.noting(Describe.unavailable(gpus.stream()
                .filter(status -> status.state() == GpuStatus.State.FAILED)
                .toList()));
    }
}
