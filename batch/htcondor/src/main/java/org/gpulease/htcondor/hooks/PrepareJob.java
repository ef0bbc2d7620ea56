package org.gpulease.htcondor.hooks;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.gpulease.api.Adoption;
import org.gpulease.api.Caller;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Job;
import org.gpulease.api.Outcome;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Session;
import org.gpulease.api.Text;
import org.gpulease.batch.Hooks;
import org.gpulease.batch.ModeWords;
import org.gpulease.htcondor.site.ClassAd;
import org.gpulease.htcondor.site.Condor;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Leases the GPUs that HTCondor gave a starting job. The arguments are its id, AssignedGPUs, and lines of its ad. */
record PrepareJob(Starters starters, OfflineGpus offline, Executor thread) implements RelayedProgram {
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
        try {
            starters.requireHook(session.caller(), gpus);
        } catch (Failure failure) {
            return sendBack(session.caller(), id, failure);
        }
        if (gpus.isEmpty()) {
            return completedFuture(Outcome.SUCCESS);
        }
        Map<String, String> ad = ClassAd.parse(arguments.subList(2, arguments.size()));
        return session.jobs()
                .gpus()
                .thenComposeAsync(statuses -> lease(session, id, gpus, ad, GpuStatus.gpus(statuses)), thread)
                .exceptionallyComposeAsync(thrown -> sendBack(session.caller(), id, thrown), thread);
    }

    private CompletableFuture<Outcome> lease(
            Session session, String id, List<String> gpus, Map<String, String> ad, List<Gpu> installed) {
        Caller caller = session.caller();
        Optional<String> asked = Optional.ofNullable(ad.get(MODE)).map(String::strip);
        Optional<ComputeMode> mode = asked.flatMap(ModeWords::named);
        List<String> unknown = gpus.stream()
                .filter(each -> GpuIds.find(each, installed).isEmpty())
                .toList();
        if (asked.isPresent() && mode.isEmpty()) {
            return refuse(
                    caller,
                    HOLD,
                    "%s is '%s'; make it \"default\" or \"exclusive_process\" with condor_qedit, and release the job"
                            .formatted(MODE, asked.get()));
        } else if (session.jobs()
                .current()
                .filter(job -> job.system().equals(Condor.NAME) && !job.id().equals(id))
                .isPresent()) {
            throw Failure.notAllowed("this starter already has a job; use gpu-free to lease GPUs");
        } else if (!unknown.isEmpty()) {
            // A GPU that cannot be opened does not tell its UUID, and may come back.
            offline.reportUnknown(unknown);
            throw new Failure("the scheduler chose " + unknown.get(0)
                    + ", and the driver shows no such GPU; ask the admin to check which GPUs it has for this node");
        }
        String name = ad.getOrDefault("JobBatchName", ad.getOrDefault("Cmd", "").replaceFirst("(?s).*/", ""));
        Adoption job = starters.adoption(
                id,
                name,
                caller.user(),
                gpus,
                installed,
                caller.lineage().get(1).pid());
        return session.jobs().adopt(job, mode).thenApplyAsync(started -> Outcome.SUCCESS, thread);
    }

    /** Whatever is wrong with this node, another may serve the job, so it is never held for that. */
    private static CompletableFuture<Outcome> sendBack(Caller caller, String id, Throwable thrown) {
        Optional<Failure> failure = Failure.within(thrown).filter(known -> known.code() != ExitCode.NOT_ALLOWED);
        failure.ifPresent(known -> LOG.info("job {} is turned away: {}", id, Text.printable(known.getMessage())));
        return failure.map(known -> refuse(caller, BACK_TO_IDLE, known.getMessage()))
                .orElseGet(() -> failedFuture(thrown));
    }

    private static CompletableFuture<Outcome> refuse(Caller caller, int code, String reason) {
        caller.tell(reason);
        caller.print(
                "HookStatusCode = " + code + "\nHookStatusMessage = " + ClassAd.quote("gpulease: " + reason) + "\n");
        return completedFuture(REFUSED);
    }
}
