package org.gpulease.server.jobs;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Failure;
import org.gpulease.api.FileWork;
import org.gpulease.api.Job;
import org.gpulease.api.LocalRun;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRun;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;

/** Puts the daemon's questions about a job to that job's batch system. These calls may block. */
record BatchSystems(List<BatchSystem> all) {

    BatchSystems {
        all = List.copyOf(all);
    }

    static JobRun runOf(Job job, ProcessId session) {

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

    static Job jobOf(JobRun run) {

        return new Job(
                run.system(),
                run.id(),
                run.name(),
                run.user(),
                run.hosts(),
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
                .orElseThrow(() -> new Failure("job %s belongs to %s, which this gpuleased does not know; upgrade it"
                        .formatted(run.id(), run.system())));
    }

    void publish(JobRun run, Map<String, List<Integer>> indices) {
        FileWork.attempt("write " + run.gpuFile(), () -> of(run).publish(jobOf(run), indices));
    }

    /** Whether each of the job's hosts runs the hooks, and acts for itself. */
    boolean hasRunOnEachHost(JobRun run) {
        return find(run).filter(BatchSystem::runsHooksOnEachHost).isPresent();
    }

    /** Whether the hook's parent serves this job alone, and ends with it. */
    boolean isSupervised(JobRun run) {
        return find(run).filter(BatchSystem::hasSupervisors).isPresent();
    }

    boolean isNewlySeen(JobRecord record) {
        return !record.seen() && ask(record, new ProcSnapshot(), BatchSystem::has);
    }

    /** Whether the job has ended, though no epilogue has said so. */
    boolean isOver(JobRecord record) {
        return ask(record, new ProcSnapshot(), BatchSystem::isOver);
    }

    /** Whether all that descends from the process is the job's. */
    boolean isRootOf(JobRecord record, Stat process, Processes processes) {
        return ask(record, processes, (system, run) -> system.owns(run, process.id(), process.session()));
    }

    /** The answer is no for a job of a system that this release does not know. */
    private boolean ask(JobRecord record, Processes processes, BiPredicate<BatchSystem, LocalRun> question) {
        var run = new LocalRun(
                jobOf(record.run()),
                record.onMotherSuperior(),
                record.run().parent(),
                record.seen(),
                Duration.ofMillis(System.currentTimeMillis() - record.sinceMillis()),
                pid -> processes.stat(pid).map(Stat::id));
        return find(record.run()).filter(system -> question.test(system, run)).isPresent();
    }

    /**
     * A record for a job that has none, because it is damaged or the job is older than set-up. It goes to the system that
     * has such a job, or else to the first that could.
     */
    JobRecord standIn(String host, String jobId, String user, Optional<Path> jobFile) {
        // With init as its parent, it never ends for want of one.
        ProcessId init = new ProcSnapshot().stat(1).map(Stat::id).orElse(new ProcessId(1, 0));
        List<JobRecord> guesses = all.stream()
                .flatMap(system -> system.presume(jobId, user, host, jobFile).stream())
                .map(job -> JobRecord.ofRunning(runOf(job, init), jobFile.isPresent(), System.currentTimeMillis()))
                .toList();
        return guesses.stream()
                .filter(guess -> ask(guess, new ProcSnapshot(), BatchSystem::has))
                .findFirst()
                .orElse(guesses.get(0));
    }
}
