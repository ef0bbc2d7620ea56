package org.gpulease.slurm.hooks;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.gpulease.api.Describe;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.api.Text;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Owner;
import org.gpulease.slurm.site.JobDetails;
import org.gpulease.slurm.site.SlurmCommands;
import org.gpulease.slurm.site.SlurmConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adopts the GPUs that Slurm gave a job on this node. What it prints is for the job's owner. {@link ExitCode#NONE_FREE}
 * means that the job must not run here; after any other failure it runs as it would with no daemon.
 */
record Prolog(LiveConf site, JobWatch watch, NodeDrain drain, Path runDir, Executor slowWork) {
    private static final Logger LOG = LoggerFactory.getLogger(Prolog.class);

    CompletableFuture<Outcome> run(Session session, PrologCall call) {
        return session.jobs().gpus().thenComposeAsync(gpus -> serve(session, call, gpus), slowWork);
    }

    private CompletableFuture<Outcome> serve(Session session, PrologCall call, List<GpuStatus> statuses) {
        site.learn(call.conf(), call.node());
        Optional<SlurmConf> conf = site.conf();
        drain.check();
        SlurmGpus view = site.view(call.node(), conf, GpuStatus.gpus(statuses));

        if (!view.isSupported()) {
            return completedFuture(Outcome.SUCCESS);
        }
        Optional<SlurmCommands> slurm = conf.map(site::commands);
        boolean asksFirst =
                call.nodes().size() > 1 || call.cpus().isEmpty() || view.gres().hasSeveralTypes();
        Optional<JobDetails> details = slurm.filter(commands -> asksFirst).flatMap(commands -> details(commands, call));
        if (details.isEmpty() && mayBeMisinformed(call, conf, view)) {
            return completedFuture(unleased(call, "only Slurm's controller can say which GPUs it has here"));
        }
        List<Integer> numbers = details.map(job -> job.gpusOn(call.node())).orElse(call.gpus());
        if (numbers.isEmpty()) {
            return completedFuture(Outcome.SUCCESS);
        }
        Optional<List<Gpu>> chosen = view.gpus(numbers);
        if (chosen.isEmpty()) {
            return completedFuture(withoutDevice(session, call, view, statuses));
        }
        List<Gpu> gpus = chosen.get();
        JobDetails known = details.orElseGet(call::details);
        List<String> hosts = known.parts().keySet().stream()
                .filter(node -> details.isEmpty() || !known.gpusOn(node).isEmpty())
                .toList();
        watch.begin(call.id());
        return endLeftovers(session, call, only(gpus, statuses))
                .thenCompose(ended -> session.jobs().agreeOnFencing(call.id(), hosts, call.node()))
                .thenApply(fencing -> view.adoption(call.id(), known, details.isPresent(), gpus, fencing, runDir))
                .thenCompose(adoption -> session.jobs().adopt(adoption, call.mode(session.caller()::print)))
                .thenApply(adopted -> {
                    // Few versions of Slurm tell the Prolog the name, and the job need not wait for it.
                    slurm.filter(commands -> !asksFirst && call.name().isEmpty())
                            .ifPresent(commands -> slowWork.execute(() -> details(commands, call)
                                    .ifPresent(job -> session.jobs().rename(call.id(), job.name()))));
                    return Outcome.SUCCESS;
                })
                .exceptionallyCompose(thrown ->
                        session.jobs().gpus().thenApply(now -> failed(session, call, only(gpus, now), thrown)));
    }

    /**
     * Of a job with GPUs of several types, slurmd tells the Prolog only those of one. And without PrologFlags=Alloc, it may
     * tell a later node's Prolog the GPUs of another of the job's nodes.
     */
    private static boolean mayBeMisinformed(PrologCall call, Optional<SlurmConf> conf, SlurmGpus view) {
        return view.gres().hasSeveralTypes()
                || (call.nodes().indexOf(call.node()) > 0
                        && conf.filter(known -> !known.runsPrologsAtAllocation())
                                .isPresent());
    }

    private static Optional<JobDetails> details(SlurmCommands slurm, PrologCall call) {
        try {
            JobDetails job = slurm.job(call.id());
            return Optional.of(new JobDetails(job.name(), call.user(), job.parts()))
                    .filter(known -> known.parts().containsKey(call.node()));
        } catch (Failure e) {
            LOG.warn("cannot learn more of job {}: {}", call.id(), Text.printable(e.getMessage()));
            return Optional.empty();
        }
    }

    private static List<GpuStatus> only(List<Gpu> gpus, List<GpuStatus> statuses) {
        return statuses.stream().filter(status -> gpus.contains(status.gpu())).toList();
    }

    /** Slurm gives a GPU to one job at a time, so another of its jobs that holds one of these missed its Epilog. */
    private CompletableFuture<Void> endLeftovers(Session session, PrologCall call, List<GpuStatus> gpus) {
        return CompletableFuture.allOf(gpus.stream()
                .flatMap(status -> status.leases().stream().limit(1))
                .flatMap(lease -> lease.owner() instanceof Owner.Job job ? Stream.of(job.jobId()) : Stream.empty())
                .distinct()
                .filter(id -> !id.equals(call.id()) && watch.isIdle(id))
                .map(session.jobs()::end)
                .toArray(CompletableFuture<?>[]::new));
    }

    private static Outcome withoutDevice(Session session, PrologCall call, SlurmGpus view, List<GpuStatus> statuses) {
        if (statuses.size() < view.gres().count()
                || statuses.stream().anyMatch(status -> status.gpu().minor() < 0)) {
            return refuse(session, call, "the driver cannot open all of its GPUs");
        }
        return unleased(call, "Slurm chose a GPU that the driver does not have; run 'gpuleased doctor'");
    }

    private Outcome failed(Session session, PrologCall call, List<GpuStatus> gpus, Throwable thrown) {
        String reason = Failure.within(thrown)
                .orElseThrow(() -> new CompletionException(thrown))
                .getMessage();
        List<GpuStatus> unavailable = gpus.stream()
                .filter(status -> status.state() != GpuStatus.State.FREE)
                .toList();
        if (unavailable.isEmpty()) {
            return unleased(call, reason);
        }
        drain.refused(GpuStatus.gpus(unavailable));
        return refuse(session, call, Describe.unavailable(unavailable));
    }

    private static Outcome refuse(Session session, PrologCall call, String reason) {
        LOG.warn("job {} may not run here: {}", call.id(), Text.printable(reason));
        session.caller()
                .print(Text.printable(
                        call.node() + " cannot give this job its GPUs (" + reason + "); submit it again"));
        return new Outcome.Exit(ExitCode.NONE_FREE.number());
    }

    private static Outcome unleased(PrologCall call, String reason) {
        LOG.warn("job {} runs without a lease: {}", call.id(), Text.printable(reason));
        return new Outcome.Exit(ExitCode.FAILED.number());
    }
}
