package org.gpulease.slurm.hooks;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.gpulease.api.JobVariables;
import org.gpulease.api.Outcome;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Session;
import org.gpulease.batch.Hooks;
import org.gpulease.slurm.site.JobDetails;
import org.gpulease.slurm.site.SlurmCommands;
import org.gpulease.slurm.site.SlurmConf;

/**
 * By default Slurm runs a node's Prolog only before the job's first step there, and a job that gets there by ssh may have
 * none. So its first connection does the Prolog's work. {@code jobs/JOBID.early} then tells the real Prolog not to begin
 * the job anew, which would end what it has on its GPUs.
 */
final class EarlyStarts implements RelayedProgram {
    private final Prolog prolog;
    private final LiveConf site;
    private final Path runDir;
    private final Executor slowWork;

    /** By job id: the last start that was asked for, while it is under way. */
    private final Map<String, CompletableFuture<Outcome>> underWay = new ConcurrentHashMap<>();

    EarlyStarts(Prolog prolog) {
        this.prolog = prolog;
        site = prolog.site();
        runDir = prolog.runDir();
        slowWork = prolog.slowWork();
    }

    /** For the real Prolog. */
    @Override
    public CompletableFuture<Outcome> run(Session session, List<String> arguments) {
        PrologCall call = PrologCall.of(arguments);
        return inTurn(call.id(), () -> {
            if (!Files.exists(marker(call.id())) || !isLeased(call.id())) {
                return prolog.run(session, call);
            }
            Hooks.writeFile(marker(call.id()), List.of());
            return completedFuture(Outcome.SUCCESS);
        });
    }

    CompletableFuture<Outcome> start(Session session, String id, String user) {
        return inTurn(
                id,
                () -> site.confIfOwner()
                        .filter(conf -> !conf.runsPrologsAtAllocation() && !isLeased(id))
                        .flatMap(conf -> callFor(conf, id, user))
                        .map(call -> prolog.run(session, call)
                                .thenApplyAsync(
                                        outcome -> {
                                            Hooks.writeFile(marker(id), isLeased(id) ? List.of("EARLY=1") : List.of());
                                            return outcome;
                                        },
                                        slowWork))
                        .orElse(completedFuture(Outcome.SUCCESS)));
    }

    /** What slurmd would tell the Prolog, if this is a running job of that user's with GPUs here. */
    private Optional<PrologCall> callFor(SlurmConf conf, String id, String user) {
        SlurmCommands slurm = site.commands(conf);
        JobDetails job = slurm.job(id);
        if (!job.user().equals(user) || job.gpusOn(conf.node()).isEmpty()) {
            return Optional.empty();
        }
        return slurm.commentIfRunning(id).map(comment -> PrologCall.of(id, conf.node(), job, comment));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The caller gets the turn's failure.
    private CompletableFuture<Outcome> inTurn(String id, Supplier<CompletableFuture<Outcome>> start) {
        CompletableFuture<Outcome> turn = underWay.compute(
                id,
                (same, earlier) -> (earlier == null ? completedFuture(Outcome.SUCCESS) : earlier)
                        .handle((outcome, thrown) -> start)
                        .thenComposeAsync(Supplier::get, slowWork));
        turn.whenCompleteAsync((outcome, thrown) -> underWay.remove(id, turn), slowWork);
        return turn;
    }

    private boolean isLeased(String id) {
        return Files.exists(JobVariables.file(runDir, id));
    }

    private Path marker(String id) {
        return JobVariables.file(runDir, id).resolveSibling(id + ".early");
    }
}
