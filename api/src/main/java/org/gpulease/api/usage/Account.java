package org.gpulease.api.usage;

import org.gpulease.api.Text;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;

/**
 * Who is charged for time on which GPU.
 *
 * @param job the job's id, or "" for all of the user's leases outside jobs
 */
public record Account(int gpu, String uuid, String user, String job, String jobName) {
    public Account withJobName(String name) {
        return new Account(gpu, uuid, user, job, name);
    }

    public static Account of(Gpu gpu, Lease lease) {
        return lease.owner() instanceof Owner.Job job
                ? new Account(gpu.index(), gpu.uuid(), lease.user(), job.jobId(), Text.printable(job.name()))
                : new Account(gpu.index(), gpu.uuid(), lease.user(), "", "");
    }
}
