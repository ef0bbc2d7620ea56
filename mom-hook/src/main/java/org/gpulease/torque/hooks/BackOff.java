package org.gpulease.torque.hooks;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.gpulease.api.Caller;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Outcome;
import org.gpulease.api.Text;
import org.gpulease.batch.Programs;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What becomes of a job that was refused its GPUs. Torque starts a requeued job again at once, and delivers no output
 * of one that the prologue ends. So a job is requeued, with a start time or a hold to keep it from spinning.
 */
final class BackOff {
    /** The prologue's script turns these into Torque's exit statuses: 2 for REQUEUE, and 1 for END. */
    static final Outcome REQUEUE = new Outcome.Exit(10);

    static final Outcome END = new Outcome.Exit(11);

    private static final Logger LOG = LoggerFactory.getLogger(BackOff.class);

    /** Setting a start time wipes a job's priority from waiting, so the first few refusals set none. */
    private static final int FREE_TRIES = 3;

    private static final Duration FIRST_DELAY = Duration.ofSeconds(15);
    private static final int MOST_DOUBLINGS = 4;

    /** Where a start time cannot be set, the prologue itself takes this long. */
    private static final Duration PAUSE = Duration.ofSeconds(5);

    private static final int MOST_JOBS_REMEMBERED = 10_000;
    private static final DateTimeFormatter START_TIME =
            DateTimeFormatter.ofPattern("uuuuMMddHHmm.ss", Locale.ROOT).withZone(ZoneOffset.UTC);

    private final Programs torque;
    private final Executor slowWork;

    /** Counts by job id, least recently used first. */
    private final Map<String, Integer> refusals = new LinkedHashMap<>(16, 0.75f, true);

    BackOff(Programs torque, Executor slowWork) {
        this.torque = torque;
        this.slowWork = slowWork;
    }

    CompletableFuture<Outcome> refuse(PrologueCall call, Failure failure, Caller caller) {
        String id = call.jobId();
        String reason = Text.printable(failure.getMessage());
        LOG.info("job {} was refused: {}", id, reason);
        if (call.interactive()) {
            caller.tell("job " + id + " ends, since an interactive job cannot go back to the queue: " + reason);
            return completedFuture(END);
        }
        int count = countRefusal(id);
        return completedFuture(id)
                .thenComposeAsync(
                        job -> failure.code() == ExitCode.NONE_FREE
                                ? postpone(job, reason, count, caller)
                                : completedFuture(hold(job, reason, count, caller)),
                        slowWork);
    }

    private CompletableFuture<Outcome> postpone(String id, String reason, int count, Caller caller) {
        caller.tell("job " + id + " goes back to the queue: " + reason);
        comment(id, "requeued: " + reason);
        if (count <= FREE_TRIES) {
            return completedFuture(REQUEUE);
        }
        Duration delay = FIRST_DELAY.multipliedBy(1L << Math.min(count - FREE_TRIES - 1, MOST_DOUBLINGS));
        return alter("qalter", id, "-a", START_TIME.format(Instant.now().plus(delay)))
                ? completedFuture(REQUEUE)
                : new CompletableFuture<Outcome>().completeOnTimeout(REQUEUE, PAUSE.toSeconds(), TimeUnit.SECONDS);
    }

    /** A user's hold, which they can lift once they have mended the request. */
    private Outcome hold(String id, String reason, int count, Caller caller) {
        if (alter("qhold", id, "-h", "u")) {
            String advice = reason + ". Delete the job, or qalter it and then qrls it";
            caller.tell("job " + id + " is held: " + advice);
            comment(id, "held: " + advice);
            return REQUEUE;
        }
        // It is requeued first, because only that delivers the reason.
        caller.tell("job " + id + " cannot run: " + reason);
        comment(id, "cannot run: " + reason);
        return count <= FREE_TRIES ? REQUEUE : END;
    }

    /** Replaces a comment that is no longer true, without keeping the job waiting. */
    void started(String id) {
        if (forget(id)) {
            slowWork.execute(() -> comment(id, "the job has started"));
        }
    }

    /** Inside double quotes, qalter takes commas and equals signs as text. */
    private void comment(String id, String text) {
        alter("qalter", id, "-W", "comment=\"gpulease: " + text.replace('"', '\'') + "\"");
    }

    private boolean alter(String program, String id, String option, String value) {
        Programs.Result result = torque.run(program, option, value, id);
        if (!result.succeeded()) {
            LOG.warn(
                    "{} {} failed for job {} ({}); set torque-bin, and make root on this node a Torque operator",
                    program,
                    option,
                    id,
                    result.complaint());
        }
        return result.succeeded();
    }

    private synchronized int countRefusal(String id) {
        int count = refusals.merge(id, 1, Integer::sum);
        if (refusals.size() > MOST_JOBS_REMEMBERED) {
            refusals.remove(refusals.keySet().iterator().next());
        }
        return count;
    }

    private synchronized boolean forget(String id) {
        return refusals.remove(id) != null;
    }
}
