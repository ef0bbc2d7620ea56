package org.gpulease.slurm.hooks;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;
import org.gpulease.api.Jobs;
import org.gpulease.api.Outcome;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Session;
import org.gpulease.batch.Hooks;
import org.gpulease.lease.ProcessId;
import org.gpulease.slurm.site.SlurmConf;

/** Puts a starting task in its job's fence. The TaskProlog descends from the process that is to become the task. */
record TaskProlog(LiveConf site, Executor slowWork) implements RelayedProgram {
    /** What Slurm calls the cgroups in which it puts a step's tasks, in both versions. */
    private static final Pattern STEPS_OWN = Pattern.compile(".*/step_[^/]+(/user)?(/task_[^/]+)?");

    @Override
    public CompletableFuture<Outcome> run(Session session, List<String> arguments) {
        if (arguments.size() != 1 || !PrologCall.isJobId(arguments.get(0))) {
            throw Hooks.misuse("SLURM_JOB_ID is not a job id", "slurmstepd");
        }
        String id = arguments.get(0);
        return CompletableFuture.supplyAsync(() -> task(id, session.caller().lineage()), slowWork)
                .thenComposeAsync(task -> session.jobs().fence(task), slowWork)
                .thenApplyAsync(fenced -> Outcome.SUCCESS, slowWork);
    }

    /** The child of the outermost slurmstepd: the task is still a fork of that, and looks like it. */
    private Jobs.StartingTask task(String id, List<ProcessId> lineage) {
        for (int at = lineage.size() - 1; at > 0; at--) {
            if (JobWatch.isStepOf(id, lineage.get(at).pid())) {
                boolean constrained =
                        site.conf().filter(SlurmConf::constrainsDevices).isPresent();
                return new Jobs.StartingTask(id, lineage.get(at - 1), STEPS_OWN, constrained);
            }
        }
        throw Hooks.misuse("this is no task of job " + id, "slurmstepd");
    }
}
