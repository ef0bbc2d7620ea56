package org.gpulease.server.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.Leases;
import org.gpulease.api.Share;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Placement;
import org.gpulease.server.core.Threads;
import org.gpulease.server.jobs.JobRecord.Stage;
import org.gpulease.server.store.FileWork;

/** Acts for a job on all of its hosts, from the one where it is asked to. */
final class Coordinator {
    private static final Duration PAUSE = Duration.ofMillis(100);

    /** For GPUs that are being left, and for tries lost to another job. */
    private static final Duration STARTING_PATIENCE = Duration.ofSeconds(3);

    private final Settings settings;
    private final JobFiles files;
    private final LocalHost local;
    private final Hosts hosts;
    private final BatchSystems systems;
    private final Executor thread;
    private final Turns turns;

    Coordinator(
            Settings settings, JobFiles files, LocalHost local, Hosts hosts, BatchSystems systems, Executor thread) {
        this.settings = settings;
        this.files = files;
        this.local = local;
        this.hosts = hosts;
        this.systems = systems;
        this.thread = thread;
        this.turns = new Turns(thread);
    }

    CompletableFuture<Void> start(JobRun run, Map<String, Share> shares, Optional<ComputeMode> mode, boolean fenced) {
        return turns.take(run.id(), () -> {
            Optional<JobRecord> earlier = files.find(run.id());
            if (earlier.filter(record ->
                            record.run().sameAs(run) && (record.stage() == Stage.CONFIRMED || shares.isEmpty()))
                    .isPresent()) {
                return Threads.done();
            }
            earlier.filter(record -> !record.run().sameAs(run))
                    .ifPresent(record -> Threads.inBackground(over(record).letGo(Order.Action.END)));
            long deadline = System.nanoTime() + STARTING_PATIENCE.toNanos();
            Map<String, Share> ordered = inNodeFileOrder(run, shares);
            Terms terms = Terms.plain(sharers(run, ordered.keySet()), mode, fenced);
            return local.begin(run)
                    .thenCompose(
                            begun -> shares.isEmpty() ? Threads.done() : tryToStart(run, ordered, terms, deadline));
        });
    }

    private CompletableFuture<Void> tryToStart(JobRun run, Map<String, Share> shares, Terms terms, long deadline) {
        Map<String, Integer> counts = new HashMap<>();
        // An offer for several leaves MIG instances out, but a scheduler may have chosen some.
        shares.forEach((host, share) -> counts.put(host, share instanceof Share.Allocated ? share.count() : 1));
        var reservation = new Reservation(hosts, recordOf(run), terms);
        return reservation
                .offers(counts)
                .thenCompose(offers -> take(run, reservation, shares, offers))
                .thenCompose(plan -> {
                    if (!(plan instanceof Plan.Lacking lack)) {
                        return Threads.done();
                    } else if (lack.settling() && System.nanoTime() - deadline < 0) {
                        return Threads.delay(PAUSE).thenCompose(paused -> tryToStart(run, shares, terms, deadline));
                    }
                    throw new Failure(ExitCode.NONE_FREE, "cannot have " + lack.reason());
                });
    }

    /**
     * One try for a running job that asked for no GPUs. Empty if it has GPUs by now.
     *
     * @param keepsPlace whether an earlier try fell short
     */
    CompletableFuture<Optional<Plan>> tryForRunningJob(
            JobRun run, Leases.Wish wish, Instant since, boolean keepsPlace) {
        return turns.take(run.id(), () -> {
            JobRecord record = recordOf(run);
            if (record.stage() == Stage.CONFIRMED) {
                return completedFuture(Optional.empty());
            }
            Map<String, Integer> counts = new LinkedHashMap<>();
            run.hosts().forEach(host -> counts.put(host.name(), Math.max(1, host.slots() / settings.coresPerGpu)));
            var reservation = new Reservation(
                    hosts, record, Terms.ofRunningJob(sharers(run, counts.keySet()), wish, since, keepsPlace));
            return reservation
                    .offers(counts)
                    .thenCompose(offers -> take(run, reservation, atMostAll(counts, offers), offers))
                    .thenApply(Optional::of);
        });
    }

    /** Hosts with equal slots get equal shares, since such a script exports one value to all of its ranks. */
    private Map<String, Share> atMostAll(Map<String, Integer> counts, Map<String, Answer> offers) {
        Map<Integer, Integer> capped = new HashMap<>();
        counts.forEach((host, count) -> {
            Answer offer = requireNonNull(offers.get(host));
            int usable = offer.indices(Answer.Offered::inService).size();
            if (usable == 0) {
                throw new Failure(ExitCode.FAILED, "cannot lease a GPU on " + host + ": " + offer.note());
            }
            capped.merge(count, Math.min(count, usable), Math::min);
        });
        Map<String, Placement.Site> sites = new LinkedHashMap<>();
        counts.forEach((host, count) -> sites.put(
                host,
                requireNonNull(offers.get(host)).site(capped.getOrDefault(count, count), Answer.Offered::inService)));
        if (Placement.acrossHosts(sites, settings.sameIndices).isEmpty()) {
            throw new Failure(
                    ExitCode.FAILED,
                    "this job's hosts have too few suitable GPUs with the same numbers; ask qsub for gpus= instead");
        }
        Map<String, Share> shares = new LinkedHashMap<>();
        sites.forEach((host, site) -> shares.put(host, new Share.Allocated(site.count())));
        return shares;
    }

    /** Gives a plan that is ready only if it has been carried out. */
    private CompletableFuture<Plan> take(
            JobRun run, Reservation reservation, Map<String, Share> shares, Map<String, Answer> offers) {
        Plan plan = Plan.of(shares, offers, settings.sameIndices);
        if (!(plan instanceof Plan.Ready ready)) {
            return completedFuture(plan);
        }
        return reservation
                .take(ready.indices(), () -> publish(run, ready.indices()))
                .thenApply(taken -> plan)
                .exceptionallyCompose(thrown -> {
                    Failure failure = Failure.within(thrown).orElseThrow(() -> new CompletionException(thrown));
                    return publish(run, Map.of())
                            .thenApply(withdrawn -> new Plan.Lacking("its GPUs (" + failure.getMessage() + ")", true));
                });
    }

    CompletableFuture<Void> publish(JobRun run, Map<String, List<Integer>> indices) {
        return CompletableFuture.runAsync(
                () -> FileWork.attempt(
                        "write " + run.gpuFile(), () -> systems.of(run).publish(run.job(), indices)),
                thread);
    }

    /** Gives what the job's owner should know: for each host, the GPUs that failed under it. */
    CompletableFuture<List<String>> end(String jobId) {
        return turns.take(
                jobId,
                () -> files.find(jobId)
                        .map(record -> over(record).letGo(Order.Action.END))
                        .orElse(completedFuture(List.of()))
                        .thenCompose(notes -> local.end(jobId)
                                .thenCompose(ended -> local.reported())
                                .thenApply(reported -> notes)));
    }

    CompletableFuture<Void> release(JobRun run) {
        return turns.take(
                run.id(),
                () -> publish(run, Map.of())
                        .thenCompose(withdrawn -> over(recordOf(run)).letGo(Order.Action.RELEASE))
                        .thenRun(() -> {}));
    }

    CompletableFuture<Void> changeMode(JobRecord record, ComputeMode mode) {
        List<String> all = systems.hasParent(record.run(), BatchSystem.Parent.SHARED)
                ? record.run().hosts().stream().map(Job.Host::name).toList()
                : record.sharers();
        return new Reservation(hosts, record, Terms.plain(all, Optional.of(mode), false)).changeMode();
    }

    private Reservation over(JobRecord record) {
        return new Reservation(hosts, record, Terms.plain(record.sharers(), Optional.empty(), false));
    }

    private JobRecord recordOf(JobRun run) {
        return files.find(run.id())
                .filter(record -> record.run().sameAs(run))
                .orElseThrow(() -> new Failure(ExitCode.FAILED, "job " + run.id() + " has ended; submit it again"));
    }

    private static Map<String, Share> inNodeFileOrder(JobRun run, Map<String, Share> shares) {
        Map<String, Share> ordered = new LinkedHashMap<>();
        run.hosts()
                .forEach(host -> Optional.ofNullable(shares.get(host.name()))
                        .ifPresent(share -> ordered.put(host.name(), share)));
        ordered.putAll(shares);
        ordered.values().removeIf(share -> share.count() == 0);
        return ordered;
    }

    private static List<String> sharers(JobRun run, Set<String> withShares) {
        return Stream.concat(Stream.of(run.motherSuperior()), withShares.stream())
                .distinct()
                .toList();
    }
}
