package org.gpulease.gpufile.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.gpulease.gpufile.mpi.MpirunCommand.NAME;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.gpulease.gpufile.Console;
import org.gpulease.gpufile.GpuFileException;
import org.gpulease.gpufile.ThisJob;

/** Works out the launch for a command line. */
record LaunchPlanner(MpirunCommand asked, Path home, DaemonCommands gpulease) {

    /**
     * Writes the host file and the launch script.
     *
     * @param programPosition where the user's command begins among the arguments
     */
    void write(String hostFile, String scriptFile, int programPosition) throws IOException {
        Flavour flavour = Launcher.recognise(asked.launcherName);
        Optional<Integer> ranks = asked.ranks.isPresent() ? asked.ranks : replicas();
        int wanted = (ranks.orElse(1) + asked.ranksPerGpu - 1) / asked.ranksPerGpu;
        LaunchGpus gpus = new CallersGpus(System.getenv(), gpulease).gpus(wanted, asked.dryRun);
        Layout layout = Layout.of(gpus.countByHost(), ranks, asked.ranksPerGpu);
        write(hostFile, flavour.hostFile(layout));

        LaunchScript script = prepare(gpus, layout.needForDefaultMode(asked.command));
        if (flavour == Flavour.SRUN && !namesSlurmPlugin()) {
            Console.say(
                    NAME,
                    "srun will use the site's default MPI plugin; if every rank runs alone, add"
                            + " --launcher-arg=--mpi=pmix");
        }
        String hosts = asked.dryRun ? "HOSTFILE" : hostFile;
        String job = ThisJob.id(System.getenv()).orElse("no-job");
        script.words(flavour.command(asked.launcherName, layout.ranks(), hosts, System.getenv()))
                .words(asked.launcherArguments)
                .rank(wrapper(gpus, flavour), job, asked.command, programPosition, flavour);
        write(scriptFile, script.finish(asked.dryRun));
    }

    private static void write(String file, String text) throws IOException {
        try (var out = new FileOutputStream(file)) {
            out.write(text.getBytes(UTF_8));
        }
    }

    /** Begins a launch script that has the GPUs, in the right mode. */
    private LaunchScript prepare(LaunchGpus gpus, Optional<String> needForDefaultMode) {
        var script = new LaunchScript();
        boolean defaultMode = needForDefaultMode.isPresent();
        if (defaultMode) {
            String verb = asked.dryRun ? "would use" : "using";
            Console.say(NAME, verb + " the default compute mode, since " + needForDefaultMode.get());
        }
        if (gpus instanceof LaunchGpus.Wanted wanted) {
            script.words(gpulease.leasing(wanted.count(), defaultMode));
        } else if (defaultMode && !asked.dryRun) {
            script.switchMode();
        }
        return script;
    }

    private List<String> wrapper(LaunchGpus gpus, Flavour flavour) {
        List<String> wrapper = new ArrayList<>(
                List.of(home.resolve("libexec/gpulease-rank").toString(), "--devices=" + gpus.forWrapper()));
        if (asked.onePerRank) {
            wrapper.add("--one-by=" + flavour.localRankVariable());
        }
        return wrapper;
    }

    private Optional<Integer> replicas() {
        Optional<String> text = Amber.groups(asked.command);
        Optional<Integer> count = RankCount.of(text.orElse(""));
        if (text.isPresent() && count.isEmpty()) {
            throw new GpuFileException(
                    Console.MISUSED, "-ng: " + RankCount.complaint(text.get()) + "; give the number of replicas");
        }
        return count;
    }

    private boolean namesSlurmPlugin() {
        return System.getenv("SLURM_MPI_TYPE") != null
                || (" " + String.join(" ", asked.launcherArguments)).contains(" --mpi");
    }
}
