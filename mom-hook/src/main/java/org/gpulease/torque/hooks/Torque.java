package org.gpulease.torque.hooks;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Caller;
import org.gpulease.api.Job;
import org.gpulease.api.LocalRun;
import org.gpulease.api.Outcome;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Session;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Hooks;
import org.gpulease.batch.Programs;
import org.gpulease.lease.ProcessId;
import org.gpulease.torque.maui.CapacityReport;
import org.gpulease.torque.maui.PbsNode;

/** All that the daemon has to do with Torque. */
public final class Torque implements BatchSystem {
    static final String NAME = "Torque";

    /** A sister's MOM writes the job's file only after its own prologues. */
    private static final Duration GRACE = Duration.ofSeconds(60);

    private final Prologue prologue;
    private final Programs commands;
    private final Spool spool;
    private final CapacityReport capacity;

    public Torque(Settings settings) {
        // Hooks must answer well before $prologalarm, and one refusal may take two commands.
        commands = new Programs(settings.torqueBin, Duration.ofSeconds(5));
        Executor slowWork = Executors.newFixedThreadPool(16, Hooks.threads("torque"));
        spool = new Spool(settings);
        capacity = new CapacityReport(settings);
        prologue = new Prologue(
                settings,
                spool,
                new ExecGpus(commands::run),
                new BackOff(commands, slowWork),
                new HookFiles(settings),
                slowWork);
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Map<String, RelayedProgram> hooks() {
        return Map.of("prologue", forMotherSuperior(prologue), "epilogue", forMotherSuperior(Torque::epilogue));
    }

    private static CompletableFuture<Outcome> epilogue(Session session, List<String> arguments) {
        if (arguments.isEmpty() || !Job.isId(arguments.get(0))) {
            throw Hooks.misuse("the first argument is not a job id", "pbs_mom");
        }
        return session.jobs().end(arguments.get(0)).thenApply(ended -> Outcome.SUCCESS);
    }

    /** The prologue's parent leads the job's session. If it has ended, its pid may now lead another. */
    @Override
    public boolean owns(LocalRun run, ProcessId process, int session) {
        // Init stands in for a session that is not known, and everything descends from it.
        return run.onMotherSuperior()
                && session != 1
                && session == run.parent().pid()
                && run.processAt().apply(session).stream().allMatch(run.parent()::equals);
    }

    @Override
    public Optional<String> jobNamedBy(Caller caller) {
        return caller.variable("PBS_JOBID");
    }

    @Override
    public Map<String, String> variablesOf(Job job, boolean onMotherSuperior) {
        String gpuFile = job.gpuFile().toString();
        return onMotherSuperior
                ? Map.of(
                        "PBS_JOBID", job.id(), "PBS_GPUFILE", gpuFile, "PBS_NODEFILE", gpuFile.replaceFirst("gpu$", ""))
                : Map.of("PBS_JOBID", job.id());
    }

    @Override
    public boolean has(LocalRun run) {
        return spool.presence(run.job(), run.onMotherSuperior()) == Spool.Presence.PRESENT;
    }

    @Override
    public boolean isOver(LocalRun run) {
        Spool.Presence presence = spool.presence(run.job(), run.onMotherSuperior());
        if (presence == Spool.Presence.PRESENT || (!run.wasSeen() && run.age().compareTo(GRACE) < 0)) {
            return false;
        }
        // A file that was never seen may be elsewhere. Then the first host goes by the job's session.
        return (!run.wasSeen() && run.onMotherSuperior()) ? !run.parentLives() : presence == Spool.Presence.ABSENT;
    }

    @Override
    public Optional<Job> presume(String jobId, String user, String host, Optional<Path> jobFile) {
        return Optional.of(spool.presume(jobId, user, host, jobFile));
    }

    @Override
    public void publish(Job job, Map<String, List<Integer>> indicesByHost) throws IOException {
        spool.publish(job, indicesByHost);
    }

    @Override
    public String howToAskForGpus() {
        return "ask qsub for gpus=";
    }

    @Override
    public void reportCapacity(int inService, int free) {
        capacity.report(inService, free);
    }

    /** Those that the server has down are asked too: their daemons may well run. */
    @Override
    public List<String> hosts() {
        if (!commands.has("pbsnodes")) {
            return List.of();
        }
        String remedy = "ask the admin to check pbs_server and trqauthd, or to set cluster-hosts";
        return PbsNode.list(commands, "pbsnodes cannot list the hosts", remedy).stream()
                .map(PbsNode::name)
                .toList();
    }

    /** {@code qsub -T} can make a MOM run a hook under another's name, so only PBS_NODENUM tells a sister. */
    private static RelayedProgram forMotherSuperior(RelayedProgram hook) {
        return Hooks.forRoot(
                "pbs_mom",
                "use gpu-free to lease GPUs",
                (session, arguments) ->
                        session.caller().variable("PBS_NODENUM").orElse("0").equals("0")
                                ? hook.run(session, arguments)
                                : completedFuture(Outcome.SUCCESS));
    }
}
