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
 * @param isLent whether it is leased to a shell or to another batch system's job, even if it is also out of service
 */
public record Withheld(Gpu gpu, Cause cause, String reason, boolean isLent) {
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
        boolean isLent = status.leases().stream()
                .limit(1)
                .anyMatch(lease -> !(lease.owner() instanceof Owner.Job job && isOwnJob.test(job.jobId())));
        Cause cause;
        if (!status.inService()) {
            cause = status.state() == GpuStatus.State.FAILED ? Cause.FAILED : Cause.DRAINED;
        } else if (isLent) {
            cause = Cause.BORROWED;
        } else if (status.leases().isEmpty() && status.state() == GpuStatus.State.BUSY) {
            cause = Cause.BUSY;
        } else {
            return Optional.empty();
        }
        return Optional.of(new Withheld(status.gpu(), cause, Describe.reason(status), isLent));
    }
}
