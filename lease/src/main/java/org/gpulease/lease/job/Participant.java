package org.gpulease.lease.job;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.gpulease.lease.job.JobRecord.Stage;

/**
 * This host's part in every job: it obeys {@link Order}s, from its own {@link Coordinator} or a peer's. A job's record
 * is stored before its lease and deleted after it, so a daemon that restarts can finish whatever was under way.
 */
final class Participant {
    /** Longer than the three rounds of messages between a coordinator's first reservation and its last confirmation. */
    private static final Duration RESERVATION_KEPT =
            Order.TIMEOUT.multipliedBy(3).plusSeconds(1);

    /** Longer than a message can be on its way. */
    private static final Duration RELEASE_REMEMBERED = Duration.ofSeconds(60);

    private final Steps steps;
    private final Turns turns;
    private final Map<String, JobRecord> records = new HashMap<>();

    /** The stamp of each run's latest release, which may have overtaken the reservation that it undoes. */
    private final Map<JobRun, Long> released = new HashMap<>();

    Participant(Steps steps) {
        this.steps = steps;
        turns = new Turns(steps);
    }

    /** Whoever was reserving has given up by now. */
    void recover(JobRecord record) {
        records.put(record.run().id(), record);
        lapse(record);
    }

    /** Of whichever run of the job is here. */
    Optional<JobRecord> find(String jobId) {
        return Optional.ofNullable(records.get(jobId));
    }

    Optional<JobRecord> find(JobRun run) {
        return find(run.id()).filter(record -> record.run().sameAs(run));
    }

    Task<Answer> obey(Order order) {
        JobRun run = order.run();
        return switch (order.action()) {
            case OFFER -> steps.perform(new JobStep.Offer(order));
            case RESERVE -> turns.take(run.id(), () -> reserve(order));
            case CONFIRM ->
                turns.take(
                        run.id(),
                        () -> find(run)
                                .filter(record -> record.stage() != Stage.NO_GPUS && record.stamp() == order.stamp())
                                .map(record -> confirm(record, order.terms().fenced()))
                                .orElse(Task.of(Answer.failed("its reservation lapsed before it was confirmed"))));
            case RELEASE -> letGo(order, record -> record.stamp() <= order.stamp() ? release(record) : Task.NOTHING);
            case END ->
                Task.inOrder(letGo(order, record -> finish(run.id())), steps.perform(new JobStep.ReportCapacity()));
            case MODE ->
                turns.take(
                        run.id(),
                        () -> steps.perform(new JobStep.SetJobMode(
                                run, order.terms().computeMode().orElseThrow())));
        };
    }

    /** Records a run on its first host, in place of any earlier one. */
    Task<Answer> begin(JobRun run, boolean fenced) {
        return turns.take(
                run.id(),
                () -> Task.inOrder(
                        finish(run.id()), store(JobRecord.of(run, run.motherSuperior(), steps.nowMillis(), fenced))));
    }

    /** Ends whichever run of the job is here. */
    Task<Answer> end(String jobId) {
        return Task.inOrder(turns.take(jobId, () -> finish(jobId)), steps.perform(new JobStep.ReportCapacity()));
    }

    Task<Answer> drop(JobRecord gone) {
        return turns.take(
                gone.run().id(),
                () -> sameTry(gone).map(record -> finish(gone.run().id())).orElse(Task.NOTHING));
    }

    Task<Answer> keep(JobRequest.Keep keep) {
        JobRun run = keep.run();
        JobRecord record = JobRecord.ofRunning(run, true, steps.nowMillis()).at(Stage.RESERVED);
        return turns.take(
                run.id(),
                () -> find(run.id()).isPresent()
                        ? Task.NOTHING
                        : Task.inOrder(store(record), steps.perform(new JobStep.Enter(keep.lease())))
                                .then(entered -> entered.equals(Answer.DONE)
                                        ? Task.inOrder(
                                                confirm(record, keep.needsUuids()),
                                                steps.perform(new JobStep.Publish(run, keep.indices())))
                                        : entered.ok() ? release(record) : Task.of(entered)));
    }

    private Task<Answer> reserve(Order order) {
        String id = order.run().id();
        Optional<JobRecord> known = find(order.run());
        if (find(id).filter(record -> record.stamp() > order.stamp()).isPresent()
                || released.getOrDefault(order.run(), Long.MIN_VALUE) >= order.stamp()) {
            return Task.of(Answer.failed(
                    "a later reservation for this job came first; if that recurs, set the nodes' clocks"));
        } else if (known.filter(record -> record.stamp() == order.stamp() && record.stage() != Stage.NO_GPUS)
                .isPresent()) {
            // The same order again. Reserving anew would take the GPUs from a job that may be running on them.
            return Task.NOTHING;
        }
        JobRecord record = known.orElse(JobRecord.of(order.run(), order.host(), steps.nowMillis(), false))
                .reserved(order);
        steps.after(RESERVATION_KEPT, () -> lapse(record));
        Task<Answer> acquire = steps.perform(new JobStep.Acquire(order))
                .then(answer -> answer.ok() ? Task.NOTHING : release(record).map(undone -> answer));
        return Task.inOrder(
                known.isPresent()
                        ? steps.perform(new JobStep.Revoke(id))
                        : finish(id).map(ended -> ended.ok() ? Answer.DONE : ended),
                store(record),
                order.indices().isEmpty() ? Task.NOTHING : acquire);
    }

    private Task<Answer> confirm(JobRecord record, boolean needsUuids) {
        return Task.inOrder(steps.perform(new JobStep.Activate(record, needsUuids)), store(record.at(Stage.CONFIRMED)));
    }

    /** Gives up what a try reserved, unless it was confirmed or another has followed it. */
    private void lapse(JobRecord tried) {
        turns.take(
                        tried.run().id(),
                        () -> sameTry(tried)
                                .filter(record -> record.stage() != Stage.CONFIRMED)
                                .map(this::release)
                                .orElse(Task.NOTHING))
                .start(answer -> {});
    }

    private Optional<JobRecord> sameTry(JobRecord earlier) {
        return find(earlier.run()).filter(record -> record.stamp() == earlier.stamp());
    }

    private Task<Answer> letGo(Order order, Function<JobRecord, Task<Answer>> how) {
        return turns.take(order.run().id(), () -> {
            released.merge(order.run(), order.stamp(), Math::max);
            steps.after(RELEASE_REMEMBERED, () -> released.remove(order.run(), order.stamp()));
            return find(order.run()).map(how).orElse(Task.NOTHING);
        });
    }

    /** Only the first host keeps a record of a job without GPUs. */
    private Task<Answer> release(JobRecord record) {
        String id = record.run().id();
        return record.onMotherSuperior() ? revoke(id) : Task.inOrder(revoke(id), delete(id));
    }

    /** For a job that is over. The answer's note is what its owner should know about its GPUs. */
    private Task<Answer> finish(String jobId) {
        // There is no lease without a record, but hooks may have left files.
        return find(jobId)
                .map(record -> Task.inOrder(
                        record.stage() == Stage.CONFIRMED || record.fenced()
                                ? steps.perform(new JobStep.EndStrays(record))
                                : Task.NOTHING,
                        revoke(jobId),
                        delete(jobId)))
                .orElse(delete(jobId));
    }

    private Task<Answer> revoke(String jobId) {
        return Task.inOrder(
                find(jobId).map(record -> store(record.at(Stage.NO_GPUS))).orElse(Task.NOTHING),
                steps.perform(new JobStep.Revoke(jobId)));
    }

    private Task<Answer> store(JobRecord record) {
        return steps.perform(new JobStep.Store(record)).map(answer -> {
            if (answer.ok()) {
                records.put(record.run().id(), record);
            }
            return answer;
        });
    }

    private Task<Answer> delete(String jobId) {
        return steps.perform(new JobStep.Delete(jobId)).map(answer -> {
            records.remove(jobId);
            return answer;
        });
    }
}
