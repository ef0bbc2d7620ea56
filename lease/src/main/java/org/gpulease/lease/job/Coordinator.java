package org.gpulease.lease.job;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.gpulease.lease.job.JobRecord.Stage;

/** Acts for a job on all of its hosts, from the one where it is asked to. */
final class Coordinator {
    /** How long a prologue tries for GPUs that are being left, or that it lost to another job's try. */
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private static final Duration PAUSE = Duration.ofMillis(100);

    private final Steps steps;
    private final Participant participant;
    private final GpuChooser chooser;
    private final int coresPerGpu;
    private final Turns turns;
    private long lastStamp;

    Coordinator(Steps steps, Participant participant, GpuChooser chooser, int coresPerGpu) {
        this.steps = steps;
        this.participant = participant;
        this.chooser = chooser;
        this.coresPerGpu = coresPerGpu;
        turns = new Turns(steps);
    }

    /** A try or a release that a restart cut short may have left other hosts confirmed, and those never lapse. */
    void recover(JobRecord record) {
        if (record.onMotherSuperior()
                && record.stage() != Stage.CONFIRMED
                && !record.sharers().isEmpty()) {
            release(record.run()).start(result -> {});
        }
    }

    Task<JobResult> start(JobRequest.Start start) {
        JobRun run = start.run();
        boolean noGpus = start.demands().isEmpty();
        return turns.take(run.id(), () -> {
            if (participant
                    .find(run)
                    .filter(record -> record.stage() == Stage.CONFIRMED || noGpus)
                    .isPresent()) {
                return Task.of(JobResult.DONE);
            }
            participant
                    .find(run.id())
                    .filter(earlier -> !earlier.run().sameAs(run))
                    .ifPresent(earlier -> over(earlier).letGo(Order.Action.END).start(notes -> {}));
            return participant
                    .begin(run, start.canFence())
                    .then(begun -> !begun.ok() || noGpus
                            ? Task.of(JobResult.of(begun))
                            : tryToStart(start, steps.deadline(PATIENCE)));
        });
    }

    private Task<JobResult> tryToStart(JobRequest.Start start, BooleanSupplier timeIsUp) {
        Map<String, Demand> demands = new LinkedHashMap<>();
        start.run().hosts().forEach(host -> demands.put(host.name(), Demand.any(0)));
        demands.putAll(start.demands());
        demands.values().removeIf(demand -> demand.count() == 0);
        Terms terms = Terms.plain(sharers(start.run(), demands), start.mode(), start.needsUuids());
        return withRecord(
                        start.run(),
                        record -> reservation(record, terms)
                                .take(
                                        demands,
                                        start.canFence(),
                                        (offers, fenced) ->
                                                chooser.forJob(fenced).choose(demands, offers)))
                .then(result -> result instanceof JobResult.Lacking lacking
                        ? retryStart(start, timeIsUp, lacking)
                        : Task.of(result));
    }

    private Task<JobResult> retryStart(JobRequest.Start start, BooleanSupplier timeIsUp, JobResult.Lacking lacking) {
        return lacking.settling() && !timeIsUp.getAsBoolean()
                ? steps.perform(new JobStep.Sleep(PAUSE)).then(paused -> tryToStart(start, timeIsUp))
                : Task.of(new JobResult.Failed("cannot have " + lacking.what(), true));
    }

    Task<JobResult> take(JobRequest.Take take) {
        JobRun run = take.run();
        Map<String, Demand> demands = new LinkedHashMap<>();
        run.hosts().forEach(host -> demands.put(host.name(), Demand.any(Math.max(1, host.slots() / coresPerGpu))));
        return turns.take(
                run.id(),
                () -> withRecord(
                        run,
                        record -> record.stage() == Stage.CONFIRMED
                                ? Task.of(JobResult.DONE)
                                : reservation(record, Terms.of(sharers(run, demands), take))
                                        .take(
                                                demands,
                                                record.fenced(),
                                                (offers, fenced) ->
                                                        chooser.forJob(fenced).chooseUpTo(demands, offers))));
    }

    Task<JobResult> release(JobRun run) {
        return turns.take(
                run.id(), () -> withRecord(run, record -> over(record).release().map(JobResult::of)));
    }

    Task<JobResult> changeMode(JobRequest.ChangeMode change) {
        return reservation(change.record(), Terms.plain(change.hosts(), Optional.of(change.mode()), false))
                .tell(change.hosts(), Order.Action.MODE, Map.of())
                .map(JobResult::of);
    }

    Task<JobResult> end(String jobId) {
        return turns.take(
                jobId,
                () -> participant
                        .find(jobId)
                        .map(record -> over(record).letGo(Order.Action.END))
                        .orElse(Task.of(List.of()))
                        .then(notes -> participant
                                .end(jobId)
                                .map(ended -> ended.ok() ? new JobResult.Done(notes) : JobResult.of(ended))));
    }

    /** For orders to the hosts that the record's reservation covers. */
    private Reservation over(JobRecord record) {
        return reservation(record, Terms.plain(record.sharers(), Optional.empty(), false));
    }

    private Reservation reservation(JobRecord record, Terms terms) {
        lastStamp = Math.max(Math.max(lastStamp, record.stamp()) + 1, steps.nowMillis() * 1000);
        return new Reservation(steps, participant, record, terms, lastStamp);
    }

    private Task<JobResult> withRecord(JobRun run, Function<JobRecord, Task<JobResult>> task) {
        return participant
                .find(run)
                .map(task)
                .orElse(Task.of(new JobResult.Failed("job " + run.id() + " has ended; submit it again", false)));
    }

    private static List<String> sharers(JobRun run, Map<String, Demand> demands) {
        return Stream.concat(Stream.of(run.motherSuperior()), demands.keySet().stream())
                .distinct()
                .toList();
    }
}
