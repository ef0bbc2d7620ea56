package org.gpulease.api;

import java.util.Optional;
import java.util.function.Predicate;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Owner;

/**
 * A GPU that a scheduler should not give to a job.
 *
 * @param reason for people; it may hold users' text
 */
public record Withheld(Gpu gpu, Cause cause, String reason) {
    public enum Cause {
        FAILED,
        DRAINED,
        /** Leased to a shell, or to another batch system's job. */
        BORROWED,
        /** Used without a lease, which is also so for a moment after a job's end. */
        BUSY
    }

    /** Empty if the GPU is free, or is sound and held by a job whose id {@code isOwnJob} knows. */
    public static Optional<Withheld> of(GpuStatus status, Predicate<String> isOwnJob) {
        return cause(status, isOwnJob).map(cause -> new Withheld(status.gpu(), cause, Describe.reason(status)));
    }

    private static Optional<Cause> cause(GpuStatus status, Predicate<String> isOwnJob) {
        if (!status.inService()) {
            return Optional.of(status.state() == GpuStatus.State.FAILED ? Cause.FAILED : Cause.DRAINED);
        } else if (status.leases().isEmpty()) {
            return status.state() == GpuStatus.State.BUSY ? Optional.of(Cause.BUSY) : Optional.empty();
        }
        return status.leases().get(0).owner() instanceof Owner.Job job && isOwnJob.test(job.jobId())
                ? Optional.empty()
                : Optional.of(Cause.BORROWED);
    }
}
