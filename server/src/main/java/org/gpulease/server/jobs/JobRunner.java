package org.gpulease.server.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.job.Answer;
import org.gpulease.lease.job.JobEffect;
import org.gpulease.lease.job.JobEvent;
import org.gpulease.lease.job.JobRecord;
import org.gpulease.lease.job.JobRequest;
import org.gpulease.lease.job.JobResult;
import org.gpulease.lease.job.JobStep;
import org.gpulease.lease.job.JobTable;
import org.gpulease.server.threads.Threads;

/** Owns the {@link JobTable} on the jobs thread: it feeds it events, and has its effects carried out. */
final class JobRunner {
    private final JobTable table;
    private final Function<JobStep, CompletableFuture<?>> performer;
    private final Executor thread;
    private final Map<Long, CompletableFuture<JobResult>> callers = new HashMap<>();
    private long lastId;

    JobRunner(Settings settings, Function<JobStep, CompletableFuture<?>> performer, Executor thread) {
        this.table = new JobTable(settings.sameIndices, settings.coresPerGpu);
        this.performer = performer;
        this.thread = thread;
    }

    void recover(List<JobRecord> records) {
        thread.execute(() -> apply(new JobEvent.Recovered(records)));
    }

    /** Completes on the jobs thread. A {@link JobResult.Failed} becomes a {@link Failure}. */
    CompletableFuture<JobResult> ask(JobRequest request) {
        var result = new CompletableFuture<JobResult>();
        thread.execute(() -> {
            callers.put(++lastId, result);
            apply(new JobEvent.Requested(lastId, request));
        });
        return result;
    }

    private static Answer answerOf(CompletableFuture<?> done) {
        return done.handle((value, thrown) -> thrown != null
                        ? Answer.failed(Threads.explain(thrown))
                        : value instanceof Answer answer ? answer : Answer.DONE)
                .join();
    }

    private void apply(JobEvent event) {
        for (JobEffect effect : table.apply(event, Instant.now())) {
            if (effect instanceof JobEffect.Perform perform) {
                // As a future, so that a step that throws is answered like one that fails later.
                CompletableFuture<?> work = completedFuture(perform.step()).thenCompose(performer::apply);
                Threads.whenDone(
                        work, () -> thread.execute(() -> apply(new JobEvent.StepDone(perform.id(), answerOf(work)))));
            } else if (effect instanceof JobEffect.Finished finished) {
                CompletableFuture<JobResult> caller = requireNonNull(callers.remove(finished.id()));
                if (finished.result() instanceof JobResult.Failed failed) {
                    caller.completeExceptionally(
                            new Failure(failed.temporary() ? ExitCode.NONE_FREE : ExitCode.FAILED, failed.problem()));
                } else {
                    caller.complete(finished.result());
                }
            }
        }
    }
}
