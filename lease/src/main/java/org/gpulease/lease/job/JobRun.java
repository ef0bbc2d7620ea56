package org.gpulease.server.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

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
        String system,
        String id,
        String name,
        String user,
        List<Job.Host> hosts,
        String motherSuperior,
        String gpuFile,
        String jobFile,
        String session) {
    public JobRun {
        // The first release stored and sent neither.
        system = requireNonNullElse(system, Job.TORQUE);
        name = requireNonNullElse(name, "");
    }

    static JobRun of(Job job, ProcessId session) {
        return new JobRun(
                job.system(),
                job.id(),
                job.name(),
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
        return of(job(), parent());
    }

    Job job() {
        return new Job(
                system, id, name, requireNonNull(user), hosts, motherSuperior, Path.of(gpuFile), Path.of(jobFile));
    }

    ProcessId parent() {
        return ProcessId.parse(session);
    }

    Owner.Job owner() {
        return new Owner.Job(id, name);
    }

    boolean sameAs(JobRun other) {
        return id.equals(other.id) && motherSuperior.equals(other.motherSuperior) && session.equals(other.session);
    }
}
