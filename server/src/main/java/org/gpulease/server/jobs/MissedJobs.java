package org.gpulease.server.jobs;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.gpulease.api.Adoption;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Text;
import org.gpulease.lease.Lease;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRequest;
import org.gpulease.lease.job.JobRun;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;
import org.gpulease.server.session.Node;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Catches up with the jobs that began or ended while no daemon ran, where the batch system can list its jobs.
 *
 * @param guessed the stand-ins for damaged records, whose batch system is a guess
 * @param startedMillis when this daemon started
 */
record MissedJobs(
        Node node,
        JobFiles files,
        BatchSystems systems,
        LocalHost local,
        List<JobRecord> guessed,
        long startedMillis,
        Executor thread) {
    private static final Logger LOG = LoggerFactory.getLogger(MissedJobs.class);
    private static final Duration RETRY = Duration.ofSeconds(30);

    private static final Executor LISTING = Threads.serial("missed-jobs");

    /** Completes after one try. If that fails, others follow. */
    CompletableFuture<Void> catchUp(BatchSystem system, boolean firstTry) {
        return node.hardware()
                .usable()
                .thenComposeAsync(usable -> node.gpus(), LISTING)
                .thenApplyAsync(system::running, LISTING)
                .thenComposeAsync(
                        running -> running.map(jobs -> follow(system, jobs)).orElseGet(Threads::done), thread)
                .exceptionallyAsync(
                        thrown -> {
                            if (firstTry) {
                                LOG.warn(
                                        "cannot tell yet which jobs {} runs here: {}",
                                        system.name(),
                                        Text.printable(Threads.explain(thrown)));
                            }
                            Threads.whenDone(Threads.delay(RETRY), () -> Threads.inBackground(catchUp(system, false)));
                            return null;
                        },
                        LISTING);
    }

    private CompletableFuture<Void> follow(BatchSystem system, List<Adoption> running) {
        Set<String> ids = running.stream().map(adoption -> adoption.job().id()).collect(toSet());
        // A hook that finds no daemon deletes the job's variables, so a run without them is not the one that runs now.
        // A supervised job is left to the sweep, since its supervisor tells better than any list whether it lives.
        Predicate<JobRecord> isStale = record -> record.run().system().equals(system.name())
                && !systems.isSupervised(record.run())
                && record.sinceMillis() < startedMillis
                && !(ids.contains(record.run().id())
                        && files.hasVariables(record.run().id()));
        return local.dropIf(isStale)
                .thenComposeAsync(dropped -> local.sweep(), thread)
                // The sweep has marked the right guesses as seen. A wrong one would never be seen to end.
                .thenComposeAsync(swept -> local.dropIf(guessed::contains), thread)
                .thenComposeAsync(dropped -> Threads.all(running.stream().map(this::keep)), thread);
    }

    /** Leases GPUs to a job that already runs on them, in the mode that they have. */
    private CompletableFuture<?> keep(Adoption adoption) {
        // A supervisor that has ended meanwhile gets an id that is never found alive.
        ProcessId parent = adoption.supervisor().stream()
                .boxed()
                .flatMap(pid -> new ProcSnapshot().stat(pid).stream())
                .map(Stat::id)
                .findFirst()
                .orElse(new ProcessId(1, 0));
        if (adoption.supervisor().isPresent()
                && files.all().stream().anyMatch(other -> other.run().parent().equals(parent))) {
            return Threads.done();
        }
        JobRun run = BatchSystems.runOf(adoption.job(), parent);
        var lease = Lease.ofJob(
                run.owner(),
                run.user(),
                adoption.gpus(),
                Optional.empty(),
                node.clock().now());
        return local.ask(new JobRequest.Keep(run, lease, adoption.needsUuids(), adoption.indicesByHost()));
    }
}
