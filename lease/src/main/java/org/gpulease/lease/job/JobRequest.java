package org.gpulease.lease.job;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.GpuFilter;
import org.gpulease.lease.Lease;

/** What a host can be asked to do about a job: by its own hooks and commands or, with an {@link Order}, by a peer. */
public sealed interface JobRequest
        permits Order,
                JobRequest.Start,
                JobRequest.Take,
                JobRequest.Release,
                JobRequest.ChangeMode,
                JobRequest.End,
                JobRequest.Drop,
                JobRequest.Keep {
    /**
     * From the prologue.
     *
     * @param demands by host; none for a job that asks for no GPU
     * @param needsUuids whether, with no fence of ours, the hosts' indices may not be CUDA's numbers
     * @param canFence whether this host can fence the job
     */
    record Start(
            JobRun run, Map<String, Demand> demands, Optional<ComputeMode> mode, boolean needsUuids, boolean canFence)
            implements JobRequest {}

    /** One try by gpu-free in a job that asked for no GPUs. One that waits keeps its place in each host's queue. */
    record Take(JobRun run, GpuFilter filter, Optional<ComputeMode> mode, Instant since, boolean waits)
            implements JobRequest {}

    /** Give back what was taken. The job runs on. */
    record Release(JobRun run) implements JobRequest {}

    record ChangeMode(JobRecord record, List<String> hosts, ComputeMode mode) implements JobRequest {}

    /** From the epilogue: end the job on all of its hosts. */
    record End(String jobId) implements JobRequest {}

    /** End the job here alone, since the batch system no longer has it. A newer record is left as it is. */
    record Drop(JobRecord record) implements JobRequest {}

    /** Enter a job that began while no daemon ran, and already uses the lease's GPUs. */
    record Keep(JobRun run, Lease lease, boolean needsUuids, Map<String, List<Integer>> indices)
            implements JobRequest {}
}
