package org.gpulease.slurm.hooks;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.gpulease.api.Adoption;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Caller;
import org.gpulease.api.Job;
import org.gpulease.api.JobVariables;
import org.gpulease.api.Jobs.Fencing;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.LocalRun;
import org.gpulease.api.Outcome;
import org.gpulease.api.PublicFile;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Session;
import org.gpulease.api.Withheld;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Hooks;
import org.gpulease.batch.doctor.Member;
import org.gpulease.gpufile.GpuFile;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.ProcessId;
import org.gpulease.slurm.site.JobDetails;
import org.gpulease.slurm.site.SlurmCommands;
import org.gpulease.slurm.site.SlurmConf;

/** All that the daemon has to do with Slurm. Each of a job's nodes runs the hooks, and adopts its own GPUs. */
public final class Slurm implements BatchSystem {

    private static final int SLOW_WORKERS = 8;

    private final Path runDir;
    private final LiveConf site;

    private final JobWatch watch;
    private final UntranslatedJobs untranslated;
    private final NodeDrain drain;
    private final EarlyStarts prolog;
    private final TaskProlog taskProlog;

    public Slurm(Settings settings) throws IOException {
        ThreadFactory threads = Hooks.threads("slurm");
        var slowWork = new ThreadPoolExecutor(
                SLOW_WORKERS, SLOW_WORKERS, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), threads);
        slowWork.allowCoreThreadTimeOut(true);
        runDir = settings.runDir.toAbsolutePath();
        site = new LiveConf(settings, settings.ownName());

        watch = new JobWatch(site, slowWork);
        untranslated = new UntranslatedJobs(runDir);
        drain = new NodeDrain(site, untranslated, new ScheduledThreadPoolExecutor(1, threads));
        prolog = new EarlyStarts(new Prolog(site, watch, drain, runDir, slowWork));
        taskProlog = new TaskProlog(site, slowWork);
    }

    @Override
    public String name() {
        return SlurmConf.SYSTEM;
    }

    @Override
    public Map<String, RelayedProgram> hooks() {
        return Map.of(
                "slurm-prolog",
                forRoot(prolog),
                "slurm-task-prolog",
                taskProlog,
                "slurm-epilog",
                forRoot(this::epilog));
    }

    private static RelayedProgram forRoot(RelayedProgram hook) {
        return Hooks.forRoot("slurmd", "ask sbatch or srun for GPUs", hook);
    }

    private CompletableFuture<Outcome> epilog(Session session, List<String> arguments) {
        if (arguments.size() != 1 || !PrologCall.isJobId(arguments.get(0))) {
            throw Hooks.misuse("SLURM_JOB_ID is not a job id", "slurmd");
        }
        String id = arguments.get(0);
        return session.jobs().end(id).thenApply(ended -> {
            watch.end(id);
            drain.check();
            return Outcome.SUCCESS;
        });
    }

    @Override
    public CompletableFuture<?> startEarly(Session session, String jobId, String user) {
        return site.ownsGpus() && PrologCall.isJobId(jobId)
                ? prolog.start(session, jobId, user)
                : CompletableFuture.completedFuture(false);
    }

    @Override
    public boolean runsHooksOnEachHost() {
        return true;
    }

    @Override
    public boolean owns(LocalRun run, ProcessId process, int session) {
        return JobWatch.isStepOf(run.job().id(), process.pid());
    }

    @Override
    public Optional<String> jobNamedBy(Caller caller) {
        return caller.variable("SLURM_JOB_ID");
    }

    @Override
    public boolean isOver(LocalRun run) {
        return watch.isGone(run.job().id());
    }

    @Override
    public Optional<List<Adoption>> running(List<GpuStatus> statuses) {
        List<Gpu> installed = statuses.stream().map(GpuStatus::gpu).toList();
        return site.confIfOwner().map(conf -> {
            SlurmGpus view = site.view(conf.node(), Optional.of(conf), installed);
            SlurmCommands slurm = site.commands(conf);
            List<Adoption> running = new ArrayList<>();
            for (String id :
                    view.isSupported() ? slurm.jobsOn(conf.node(), "RUNNING,SUSPENDED,STOPPED") : List.<String>of()) {
                JobDetails job = slurm.job(id);
                List<Integer> numbers = job.gpusOn(conf.node());
                view.gpus(numbers)
                        .filter(gpus -> !gpus.isEmpty())
                        .map(booked ->
                                view.constrainsDevices() ? booked : untranslated.gpusOf(id, numbers, booked, statuses))
                        .ifPresent(gpus -> running.add(view.adoption(id, job, true, gpus, Fencing.UNKNOWN, runDir)));
            }
            // A job that 0.2.0 started lacks them.
            running.stream()
                    .map(Adoption::job)
                    .filter(job -> Files.exists(JobVariables.file(runDir, job.id())))
                    .forEach(this::writeVariables);
            drain.check();
            return running;
        });
    }

    /** A plain mpirun may send the first node's value to all ranks. */
    private void writeVariables(Job job) {
        Hooks.writeFile(
                JobVariables.starterFile(runDir, job.id()), job.hosts().size() > 1 ? Hooks.rankAgent() : List.of());
    }

    /** Also writes the job's $PBS_NODEFILE. A file that would lack some of the job's nodes is not written. */
    @Override
    public void publish(Job job, Map<String, List<Integer>> indicesByHost) throws IOException {
        if (!indicesByHost.isEmpty()) {
            writeVariables(job);
        }
        if (!job.hosts().stream().allMatch(host -> indicesByHost.containsKey(host.name()))) {
            KeptFiles.delete(job.gpuFile());
            return;
        }
        String nodes = job.hosts().stream()
                .map(host -> (host.name() + "\n").repeat(host.slots()))
                .collect(joining());
        PublicFile.write(job.gpuFile().resolveSibling(job.id() + ".nodes"), nodes, Instant.now());
        PublicFile.write(job.gpuFile(), GpuFile.of(job.inOrder(indicesByHost)).text(), Instant.now());
    }

    @Override
    public Map<String, String> variablesOf(Job job, boolean onMotherSuperior) {
        return Map.of(
                "SLURM_JOB_ID", job.id(),
                "PBS_JOBID", job.id(),
                "PBS_GPUFILE", job.gpuFile().toString(),
                "PBS_NODEFILE",
                        job.gpuFile().resolveSibling(job.id() + ".nodes").toString());
    }

    @Override
    public boolean ownsGpus() {
        return site.ownsGpus();
    }

    @Override
    public String howToAskForGpus() {
        return "ask sbatch or srun for --gres=gpu:N";
    }

    @Override
    public void reportCapacity(int inService, int free) {
        drain.reportInService(inService);
    }

    @Override
    public void reportWithheld(List<Withheld> gpus) {
        if (site.ownsGpus()) {
            // For a Prolog that finds no daemon, and so cannot tell whether its job has one of these.
            List<Gpu> lent =
                    gpus.stream().filter(Withheld::isLent).map(Withheld::gpu).toList();
            Hooks.writeFile(
                    runDir.resolve("slurm-lent"), lent.isEmpty() ? List.of() : List.of("GPUS=" + Gpu.indices(lent)));
        }
        drain.report(gpus);
    }

    @Override
    public List<String> hosts() {
        return site.conf().stream()
                .flatMap(conf -> site.commands(conf).nodes().stream())
                .filter(Member::hasGpus)
                .map(Member::name)
                .distinct()
                .toList();
    }
}
