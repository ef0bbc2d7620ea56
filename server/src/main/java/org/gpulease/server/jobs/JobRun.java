package org.gpulease.server.jobs;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.List;
import org.gpulease.api.Job;
import org.gpulease.lease.Owner;
import org.gpulease.lease.ProcessId;

/**
 * One run of a job: a requeue reuses the id. It is stored, and sent to peers, in this form.
 *
 * @param session the prologue's parent process on the mother superior
 */
public record JobRun(
        String id,
        String user,
        List<Job.Host> hosts,
        String motherSuperior,
        String gpuFile,
        String jobFile,
        String session) {
    static JobRun of(Job job, ProcessId session) {
        return new JobRun(
                job.id(),
                job.user(),
                job.hosts(),
                job.motherSuperior(),
                job.gpuFile().toString(),
                job.jobFile().toString(),
                session.toString());
    }

    /** Also checks it. */
    JobRun checked() {
        hosts.forEach(host -> requireNonNull(host.name()));
        return of(job(), ProcessId.parse(session));
    }

    Job job() {
        return new Job(id, requireNonNull(user), hosts, motherSuperior, Path.of(gpuFile), Path.of(jobFile));
    }

    Owner.Job owner() {
        return new Owner.Job(id);
    }

    boolean sameAs(JobRun other) {
        return id.equals(other.id) && motherSuperior.equals(other.motherSuperior) && session.equals(other.session);
    }
}
