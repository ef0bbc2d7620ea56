package org.gpulease.server.jobs;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.gpulease.api.Adoption;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Text;
import org.gpulease.lease.GpuStatus;
import org.gpulease.server.core.Threads;
import org.gpulease.server.session.Node;
import org.gpulease.server.store.FileWork;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Catches up with the jobs that began or ended while no daemon ran, where the batch system can list its jobs. */
final class MissedJobs {
    private static final Logger LOG = LoggerFactory.getLogger(MissedJobs.class);
    private static final Duration RETRY = Duration.ofSeconds(30);

    private final Node node;
    private final JobFiles files;
    private final LocalHost local;
    private final List<JobRecord> guessed;
    private final long startedMillis = System.currentTimeMillis();
    private final Executor thread = Threads.serial("missed-jobs");

    /** @param guessed the stand-ins for damaged records, which take each job for Torque's */
    MissedJobs(Node node, JobFiles files, LocalHost local, List<JobRecord> guessed) {
        this.node = node;
        this.files = files;
        this.local = local;
        this.guessed = guessed;
    }

    /** Completes after the first try. If that fails, others follow. */
    CompletableFuture<Void> catchUp(BatchSystem system) {
        return attempt(system, true);
    }

    private CompletableFuture<Void> attempt(BatchSystem system, boolean first) {
        return node.hardware()
                .usable()
                .thenCompose(usable -> node.conductor()
                        .query(table ->
                                table.gpus().stream().map(GpuStatus::gpu).toList()))
                .thenApplyAsync(system::running, thread)
                .thenCompose(
                        running -> running.map(jobs -> follow(system, jobs)).orElseGet(Threads::done))
                .exceptionally(thrown -> {
                    if (first) {
                        LOG.warn(
                                "cannot tell yet which jobs {} runs here: {}",
                                system.name(),
                                Text.printable(Threads.explain(thrown)));
                    }
                    Threads.whenDone(Threads.delay(RETRY), () -> Threads.inBackground(attempt(system, false)));
                    return null;
                });
    }

    private CompletableFuture<Void> follow(BatchSystem system, List<Adoption> running) {
        Set<String> ids = running.stream().map(adoption -> adoption.job().id()).collect(toSet());
        // A hook that finds no daemon deletes the job's variables, so a run without them is not the one that runs now.
        Predicate<JobRecord> isStale = record -> record.run().system().equals(system.name())
                && record.sinceMillis() < startedMillis
                && !(ids.contains(record.run().id())
                        && files.hasVariables(record.run().id()));
        // A supervisor tells better than any list whether its job lives.
        CompletableFuture<Void> ending = system.parent() == BatchSystem.Parent.SUPERVISOR
                ? local.sweep()
                : Threads.all(files.all().stream()
                        .map(record -> local.endIf(record.run().id(), isStale)));
        CompletableFuture<Void> cleared = ending.thenCompose(ended -> endWrongGuesses());
        return cleared.thenCompose(ended -> Threads.all(running.stream()
                .map(adoption -> local.keep(adoption)
                        .thenAcceptAsync(
                                kept -> {
                                    if (kept) {
                                        FileWork.attempt(
                                                "write " + adoption.job().gpuFile(),
                                                () -> system.publish(adoption.job(), adoption.indicesByHost()));
                                    }
                                },
                                thread))));
    }

    /** A job that Torque does not have would never be seen to end. If it runs, its own system's list brings it back. */
    private CompletableFuture<Void> endWrongGuesses() {
        // The sweep changes the records of those that Torque has.
        return local.sweep()
                .thenCompose(swept -> Threads.all(
                        guessed.stream().map(guess -> local.endIf(guess.run().id(), guess::equals))));
    }
}
