package org.gpulease.torque.hooks;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.gpulease.api.Caller;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.Outcome;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Session;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.job.Demand;
import org.gpulease.torque.request.GpuRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a starting job its GPUs, or says what Torque is to do with it instead. */
record Prologue(Settings settings, Spool spool, ExecGpus choice, BackOff backOff, HookFiles files, Executor slowWork)
        implements RelayedProgram {
    private static final Logger LOG = LoggerFactory.getLogger(Prologue.class);
    private static final Duration INTERACTIVE_PATIENCE = Duration.ofSeconds(30);

    @Override
    public CompletableFuture<Outcome> run(Session session, List<String> arguments) {
        PrologueCall call = PrologueCall.of(session.caller(), arguments);
        files.writeImpliedOnce();
        return attempt(() -> serve(session, call))
                .exceptionallyCompose(thrown -> backOff.refuse(call, explain(call, thrown), session.caller()));
    }

    private CompletableFuture<Outcome> serve(Session session, PrologueCall call) {
        if (spool.hasTorquesChoice(call)) {
            Job job = spool.job(call);
            return CompletableFuture.supplyAsync(() -> choice.shares(call, job), slowWork)
                    .thenCompose(shares -> startWithGpus(session, call, job, shares, modeOfAdopted(call)));
        }
        GpuRequest request = request(call);
        if (!request.asksForGpus()) {
            return attempt(() -> startWithoutGpus(session, call)).exceptionally(thrown -> {
                LOG.warn(
                        "job {} runs unrecorded: {}",
                        call.jobId(),
                        explain(call, thrown).getMessage());
                return Outcome.SUCCESS;
            });
        }
        Job job = spool.job(call);
        Map<String, Demand> shares = new LinkedHashMap<>();
        request.shares(job.hosts()).forEach((host, count) -> shares.put(host, Demand.any(count)));
        return startWithGpus(session, call, job, shares, request.mode());
    }

    private GpuRequest request(PrologueCall call) {
        return GpuRequest.read(call.resources(), call.queue(), settings.impliedGpus);
    }

    /** Torque has served the request, so a form of it that we would refuse no longer matters. */
    private Optional<ComputeMode> modeOfAdopted(PrologueCall call) {
        try {
            return request(call).mode();
        } catch (Failure unread) {
            return Optional.empty();
        }
    }

    private CompletableFuture<Outcome> startWithoutGpus(Session session, PrologueCall call) {
        Job job = spool.job(call);
        spool.deleteStaleGpuFile(job);
        return session.jobs().start(job, Map.of(), Optional.empty()).thenApply(done -> started(call, job, false));
    }

    private CompletableFuture<Outcome> startWithGpus(
            Session session, PrologueCall call, Job job, Map<String, Demand> shares, Optional<ComputeMode> mode) {
        Supplier<CompletableFuture<Void>> start = () -> session.jobs().start(job, shares, mode);
        return (call.interactive() ? patiently(job.id(), start, session.caller(), true) : start.get())
                .thenApply(done -> started(call, job, true));
    }

    private Outcome started(PrologueCall call, Job job, boolean hasGpus) {
        files.writeForStarter(call, job, hasGpus);
        backOff.started(job.id());
        return Outcome.SUCCESS;
    }

    /** Torque cannot requeue an interactive job, so that one tries again for a while. */
    private CompletableFuture<Void> patiently(
            String id, Supplier<CompletableFuture<Void>> start, Caller caller, boolean first) {
        return attempt(start).exceptionallyCompose(thrown -> {
            Optional<Failure> passing = Failure.within(thrown).filter(failure -> failure.code() == ExitCode.NONE_FREE);
            if (passing.isEmpty() || caller.waited().compareTo(INTERACTIVE_PATIENCE) > 0) {
                return failedFuture(thrown);
            }
            if (first) {
                LOG.info("interactive job {} waits for its GPUs", id);
                caller.tell("waiting up to " + INTERACTIVE_PATIENCE.toSeconds() + " s: "
                        + passing.get().getMessage());
            }
            Executor soon = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, slowWork);
            return CompletableFuture.runAsync(() -> {}, soon)
                    .thenCompose(waited -> patiently(id, start, caller, false));
        });
    }

    /** Has what the work throws come out of its future. */
    private static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> work) {
        return completedFuture(work).thenCompose(Supplier::get);
    }

    /** A fault of ours is no fault of the job's, which may do better on another try. */
    private static Failure explain(PrologueCall call, Throwable thrown) {
        return Failure.within(thrown).orElseGet(() -> {
            LOG.error("the prologue of job {} failed", call.jobId(), thrown);
            return Failure.noneFree("gpuleased met a fault of its own; ask the admin to read its log");
        });
    }
}
