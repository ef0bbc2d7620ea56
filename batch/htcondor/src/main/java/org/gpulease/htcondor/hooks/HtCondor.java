package org.gpulease.htcondor.hooks;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import org.gpulease.api.Adoption;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.Caller;
import org.gpulease.api.Job;
import org.gpulease.api.JobVariables;
import org.gpulease.api.Jobs;
import org.gpulease.api.KeptFiles;
import org.gpulease.api.LocalRun;
import org.gpulease.api.Outcome;
import org.gpulease.api.PublicFile;
import org.gpulease.api.RelayedProgram;
import org.gpulease.api.Withheld;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Hooks;
import org.gpulease.gpufile.GpuFile;
import org.gpulease.gpufile.ThisHost;
import org.gpulease.htcondor.site.Condor;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.ProcessId;

/** All that the daemon has to do with HTCondor. A job is tied to its condor_starter, and has one host. */
public final class HtCondor implements BatchSystem {
    private final Path marker;
    private final OfflineGpus offline;
    private final Starters starters;

    public HtCondor(Settings settings, String host) {
        marker = marker(settings);
        starters = new Starters(settings.runDir.toAbsolutePath(), host);
        offline = new OfflineGpus(starters.runDir(), this::ownsGpus);
    }

    /** Set-up keeps this file for as long as HTCondor hands out the node's GPUs. */
    public static Path marker(Settings settings) {
        return settings.stateDir.toAbsolutePath().resolve("htcondor");
    }

    @Override
    public String name() {
        return Condor.NAME;
    }

    @Override
    public Map<String, RelayedProgram> hooks() {
        return Map.of(
                "htcondor-prepare",
                new PrepareJob(starters, offline, Executors.newCachedThreadPool(Hooks.threads("htcondor"))),
                "htcondor-exit",
                (session, arguments) -> endJob(session.jobs()));
    }

    private static CompletableFuture<Outcome> endJob(Jobs jobs) {
        return jobs.current()
                .filter(job -> job.system().equals(Condor.NAME))
                .map(job -> jobs.end(job.id()).thenApply(ended -> Outcome.SUCCESS))
                .orElse(completedFuture(Outcome.SUCCESS));
    }

    @Override
    public boolean hasSupervisors() {
        return true;
    }

    @Override
    public boolean isOver(LocalRun run) {
        return !run.parentLives();
    }

    @Override
    public boolean owns(LocalRun run, ProcessId process, int session) {
        return process.equals(run.parent());
    }

    @Override
    public Optional<List<Adoption>> running(List<GpuStatus> gpus) {
        return Optional.of(starters.running(gpus.stream().map(GpuStatus::gpu).toList()));
    }

    @Override
    public Optional<String> jobNamedBy(Caller caller) {
        return caller.variable("GPULEASE_JOB_ID");
    }

    @Override
    public boolean vouchesFor(Caller caller) {
        return Starters.parentOf(caller).isPresent();
    }

    @Override
    public void publish(Job job, Map<String, List<Integer>> indicesByHost) throws IOException {
        if (indicesByHost.isEmpty()) {
            KeptFiles.delete(job.gpuFile());
        } else {
            PublicFile.write(job.gpuFile(), GpuFile.of(indicesByHost).text(), Instant.now());
            // So that gpufile finds this host in that file, which has the daemon's name for it.
            String kernels = ThisHost.kernelName();
            Hooks.writeFile(
                    JobVariables.starterFile(starters.runDir(), job.id()),
                    kernels.equals(starters.host())
                            ? List.of()
                            : List.of("GPULEASE_HOST_ALIASES=" + kernels + "=" + starters.host()));
        }
    }

    @Override
    public boolean ownsGpus() {
        return marker.toFile().exists();
    }

    @Override
    public String howToAskForGpus() {
        return "submit a job with request_gpus";
    }

    @Override
    public void reportWithheld(List<Withheld> gpus) {
        offline.report(gpus);
    }

    @Override
    public List<String> hosts() {
        return new Condor().gpuMachines();
    }
}
