package org.gpulease.torque.hooks;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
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
import org.gpulease.api.Outcome;
import org.gpulease.api.Program;
import org.gpulease.api.Session;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Hooks;
import org.gpulease.batch.Programs;
import org.gpulease.torque.maui.CapacityReport;
import org.gpulease.torque.maui.PbsNode;

/** All that the daemon has to do with Torque. */
public final class Torque implements BatchSystem {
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
        return Job.TORQUE;
    }

    @Override
    public Map<String, Program> hooks() {
        return Map.of("prologue", forMotherSuperior(prologue), "epilogue", forMotherSuperior(Torque::epilogue));
    }

    private static CompletableFuture<Outcome> epilogue(Session session, List<String> arguments) {
        if (arguments.isEmpty() || !Job.isId(arguments.get(0))) {
            throw Hooks.misuse("the first argument is not a job id", "pbs_mom");
        }
        return session.jobs().end(arguments.get(0)).thenApply(ended -> Outcome.SUCCESS);
    }

    @Override
    public Parent parent() {
        return Parent.SESSION_LEADER;
    }

    @Override
    public Optional<String> jobNamedBy(Caller caller) {
        return caller.variable("PBS_JOBID");
    }

    @Override
    public Presence presence(Job job, boolean onMotherSuperior) {
        return spool.presence(job, onMotherSuperior);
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
        Programs.Result listed = commands.run("pbsnodes", "-x");
        return PbsNode.listed(listed)
                .orElseThrow(() -> listed.failure(
                        "pbsnodes cannot list the hosts",
                        "ask the admin to check pbs_server and trqauthd, or to set cluster-hosts"))
                .stream()
                .map(PbsNode::name)
                .toList();
    }

    /** {@code qsub -T} can make a MOM run a hook under another's name, so only PBS_NODENUM tells a sister. */
    private static Program forMotherSuperior(Program hook) {
        return Hooks.forRoot(
                "pbs_mom",
                "use gpu-free to lease GPUs",
                (session, arguments) ->
                        session.caller().variable("PBS_NODENUM").orElse("0").equals("0")
                                ? hook.run(session, arguments)
                                : completedFuture(Outcome.SUCCESS));
    }
}
