package org.gpulease.htcondor.hooks;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.gpulease.api.Caller;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.Outcome;
import org.gpulease.api.Program;
import org.gpulease.api.Session;
import org.gpulease.api.Text;
import org.gpulease.batch.Hooks;
import org.gpulease.batch.ModeWords;
import org.gpulease.htcondor.site.ClassAd;
import org.gpulease.htcondor.site.Condor;
import org.gpulease.lease.ComputeMode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Leases the GPUs that HTCondor gave a starting job. The arguments are its id, AssignedGPUs, and lines of its ad. */
record PrepareJob(Starters starters, OfflineGpus offline) implements Program {
    private static final Logger LOG = LoggerFactory.getLogger(PrepareJob.class);

    /** Tells the hook that stdout has its answer for the starter. After any other failure the job runs. */
    private static final Outcome REFUSED = new Outcome.Exit(10);

    private static final int HOLD = 1;
    private static final int BACK_TO_IDLE = 300;
    private static final String MODE = "GpuComputeMode";

    @Override
    public CompletableFuture<Outcome> run(Session session, List<String> arguments) {
        if (arguments.size() < 2 || !Job.isId(arguments.get(0))) {
            throw Hooks.misuse("expected a job's id and its GPUs", "condor_starter");
        }
        String id = arguments.get(0);
        List<String> gpus = GpuIds.parse(arguments.get(1));
        boolean isAssigned;
        try {
            isAssigned =
                    Starters.parentOf(session.caller()).stream().allMatch(starter -> starters.agrees(starter, gpus));
        } catch (Failure fullDisk) {
            return completedFuture(refuse(session.caller(), BACK_TO_IDLE, fullDisk.getMessage()));
        }
        if (!isAssigned) {
            throw new Failure(
                    ExitCode.NOT_ALLOWED, "HTCondor did not give this job those GPUs; submit a job with request_gpus");
        } else if (gpus.isEmpty()) {
            return completedFuture(Outcome.SUCCESS);
        }
        Map<String, String> ad = ClassAd.parse(arguments.subList(2, arguments.size()));
        Optional<String> asked = Optional.ofNullable(ad.get(MODE)).map(String::strip);
        Optional<ComputeMode> mode = asked.flatMap(ModeWords::named);
        if (asked.isPresent() && mode.isEmpty()) {
            return completedFuture(refuse(
                    session.caller(),
                    HOLD,
                    "%s is '%s'; make it \"default\" or \"exclusive_process\" with condor_qedit, and release the job"
                            .formatted(MODE, asked.get())));
        }
        // A starter has one job, so a later call beneath it, as from the job itself, changes nothing.
        if (session.jobs()
                .current()
                .filter(job -> job.system().equals(Condor.NAME) && !job.id().equals(id))
                .isPresent()) {
            throw new Failure(ExitCode.NOT_ALLOWED, "this starter already has a job; use gpu-free to lease GPUs");
        }
        String name = ad.getOrDefault("JobBatchName", ad.getOrDefault("Cmd", "").replaceFirst("(?s).*/", ""));
        Job job = starters.job(id, name, session.caller().user());
        return session.jobs()
                .start(job, Map.of(job.motherSuperior(), GpuIds.share(gpus)), mode)
                .thenApply(started -> Outcome.SUCCESS)
                .exceptionallyCompose(thrown -> Failure.within(thrown)
                        .filter(failure -> failure.code() != ExitCode.NOT_ALLOWED)
                        .map(failure -> sendBack(session, job, gpus, failure))
                        .orElseGet(() -> failedFuture(thrown)));
    }

    /** Whatever is wrong with this node, another may serve the job, so it is never held for that. */
    private CompletableFuture<Outcome> sendBack(Session session, Job job, List<String> gpus, Failure failure) {
        LOG.info("job {} is turned away: {}", job.id(), Text.printable(failure.getMessage()));
        return session.leases().status().handle((status, noStatus) -> {
            Set<String> known = Stream.ofNullable(status)
                    .flatMap(node -> node.gpus().stream())
                    .flatMap(each -> GpuIds.of(each.gpu()).stream())
                    .collect(toSet());
            offline.reportUnknown(
                    gpus.stream().filter(id -> !known.contains(id)).toList());
            return refuse(session.caller(), BACK_TO_IDLE, failure.getMessage());
        });
    }

    private static Outcome refuse(Caller caller, int code, String reason) {
        caller.tell(reason);
        caller.print(
                "HookStatusCode = " + code + "\nHookStatusMessage = " + ClassAd.quote("gpulease: " + reason) + "\n");
        return REFUSED;
    }
}
