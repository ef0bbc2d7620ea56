package org.gpulease.api.usage;

/**
 * Who is charged for time on which GPU.
 *
 * @param job the job's id, or "" for all of the user's leases outside jobs
 */
public record Account(int gpu, String uuid, String user, String job, String jobName) {
    public Account withJobName(String name) {
        return new Account(gpu, uuid, user, job, name);
    }
}
