package org.gpulease.server.jobs;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.BatchSystem.Parent;
import org.gpulease.api.BatchSystem.Presence;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRun;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.session.Node;
import org.gpulease.server.store.FileWork;

/** The batch systems that this daemon serves, and all that it does differently by their kind. These calls may block. */
record BatchSystems(List<BatchSystem> all) {
    /** A sister's MOM writes the job's file only after its own prologues. */
    private static final Duration GRACE = Duration.ofSeconds(60);

    BatchSystems {
        all = List.copyOf(all);
    }

    static JobRun runOf(Job job, ProcessId session) {
        List<JobRun.HostSlots> hosts = job.hosts().stream()
                .map(host -> new JobRun.HostSlots(host.name(), host.slots()))
                .toList();
        return new JobRun(
                job.system(),
                job.id(),
                job.name(),
                job.user(),
                hosts,
                job.motherSuperior(),
                job.gpuFile().toString(),
                job.jobFile().toString(),
                session.toString());
    }

    static Job jobOf(JobRun run) {
        List<Job.Host> hosts = run.hosts().stream()
                .map(host -> new Job.Host(host.name(), host.slots()))
                .toList();
        return new Job(
                run.system(),
                run.id(),
                run.name(),
                run.user(),
                hosts,
                run.motherSuperior(),
                Path.of(run.gpuFile()),
                Path.of(run.jobFile()));
    }

    /** Empty for a job that a later release stored or sent. */
    private Optional<BatchSystem> find(JobRun run) {
        return all.stream().filter(system -> system.name().equals(run.system())).findFirst();
    }

    BatchSystem of(JobRun run) {
        return find(run)
                .orElseThrow(() -> new Failure(
                        ExitCode.FAILED,
                        "job %s belongs to %s, which this gpuleased does not know; upgrade it"
                                .formatted(run.id(), run.system())));
    }

    void publish(JobRun run, Map<String, List<Integer>> indices) {
        FileWork.attempt("write " + run.gpuFile(), () -> of(run).publish(jobOf(run), indices));
    }

    private boolean hasParent(JobRun run, Parent parent) {
        return find(run).filter(system -> system.parent() == parent).isPresent();
    }

    /** Whether each of the job's hosts runs the hooks, and acts for itself. */
    boolean hasRunOnEachHost(JobRun run) {
        return hasParent(run, Parent.SHARED);
    }

    /** Whether the hook's parent serves this job alone, and ends with it. */
    boolean isSupervised(JobRun run) {
        return hasParent(run, Parent.SUPERVISOR);
    }

    boolean isNewlySeen(JobRecord record) {
        return !record.seen() && presence(record) == Presence.PRESENT;
    }

    /** Whether the job has ended, though no epilogue has said so. */
    boolean isOver(JobRecord record) {
        Presence presence = presence(record);
        if (presence == Presence.PRESENT) {
            return false;
        } else if (record.seen() || isSupervised(record.run())) {
            return presence == Presence.ABSENT;
        } else if (System.currentTimeMillis() - record.sinceMillis() < GRACE.toMillis()) {
            return false;
        }
        // Its file may never have been where we look. Then only the first host can tell, by the job's session.
        return record.onMotherSuperior()
                ? hasParent(record.run(), Parent.SESSION_LEADER) && !parentLives(record)
                : presence == Presence.ABSENT;
    }

    private Presence presence(JobRecord record) {
        if (isSupervised(record.run())) {
            return parentLives(record) ? Presence.PRESENT : Presence.ABSENT;
        }
        return find(record.run())
                .map(system -> system.presence(jobOf(record.run()), record.onMotherSuperior()))
                .orElse(Presence.UNKNOWN);
    }

    private static boolean parentLives(JobRecord record) {
        return new ProcSnapshot().find(record.run().parent()).isPresent();
    }

    /** Whether all that descends from the process is the job's. */
    boolean isRootOf(JobRecord record, Stat process, Processes processes) {
        ProcessId parent = record.run().parent();
        return find(record.run())
                .filter(system -> switch (system.parent()) {
                    // Init stands in for a session that is not known, and everything descends from it.
                    case SESSION_LEADER ->
                        record.onMotherSuperior()
                                && parent.pid() != 1
                                && process.session() == parent.pid()
                                && processes.stat(parent.pid()).stream()
                                        .allMatch(leader -> leader.id().equals(parent));
                    case SUPERVISOR -> process.id().equals(parent);
                    case SHARED -> system.supervises(jobOf(record.run()), process.id());
                })
                .isPresent();
    }

    /**
     * For a lease whose job's record is damaged, or whose job is older than set-up. It takes the job for Torque's, which
     * is enough to serve it here and to see it leave the spool.
     */
    static JobRecord standIn(Node node, String jobId, String user, Optional<Path> jobFile) {
        Path home = node.settings().torqueHome.orElse(Path.of("/var/spool/torque"));
        var job = new Job(
                Job.TORQUE,
                jobId,
                "",
                user,
                List.of(new Job.Host(node.name(), 1)),
                node.name(),
                home.resolve("aux/" + jobId + "gpu"),
                jobFile.orElse(home.resolve("mom_priv/jobs/" + jobId + ".JB")));
        // With init as its session, it never ends for want of one.
        ProcessId init = new ProcSnapshot().stat(1).map(Stat::id).orElse(new ProcessId(1, 0));
        return JobRecord.ofRunning(runOf(job, init), jobFile.isPresent(), System.currentTimeMillis());
    }
}
