package org.gpulease.lease.job;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Lease;

/** A piece of I/O that the protocol needs. Each ends with an {@link Answer}. */
public sealed interface JobStep {
    record Sleep(Duration time) implements JobStep {}

    /** Send the order to another host, once. If no answer comes in {@link Order#TIMEOUT}, that is the problem. */
    record Send(Order order) implements JobStep {}

    /** Say which GPUs the job could have here. */
    record Offer(Order order) implements JobStep {}

    /** For a record without GPUs this never fails, since a full disk must not stop a release. */
    record Store(JobRecord record) implements JobStep {}

    record Delete(String jobId) implements JobStep {}

    /** Lease the order's GPUs, or fail at once. */
    record Acquire(Order order) implements JobStep {}

    /** Enter a lease as it is. If one of its GPUs has another, the answer has a note instead. */
    record Enter(Lease lease) implements JobStep {}

    /** Let the job use its lease: write its variables, open its fence, and give up its place in the queue. */
    record Activate(JobRecord record, boolean needsUuids) implements JobStep {}

    /** Delete the job's variables, close its fence, and end its lease. */
    record Revoke(String jobId) implements JobStep {}

    /** End what the job left on its GPUs. The answer's note names those that failed. */
    record EndStrays(JobRecord record) implements JobStep {}

    record SetJobMode(JobRun run, ComputeMode mode) implements JobStep {}

    /** Write $PBS_GPUFILE with the numbers that the job sees, or delete it if there are none. */
    record Publish(JobRun run, Map<String, List<Integer>> indices) implements JobStep {}

    /** Tell the scheduler how many GPUs are free. Maui must know before Torque tells it that a job has ended. */
    record ReportCapacity() implements JobStep {}
}
