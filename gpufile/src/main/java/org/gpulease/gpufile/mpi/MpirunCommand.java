package org.gpulease.gpufile.mpi;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.gpulease.gpufile.GpuFileException;
import org.gpulease.gpufile.Usage;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** The gpu-mpirun program's options, and the launch that it plans for them. */
@Command(
        name = MpirunCommand.NAME,
        sortOptions = false,
        customSynopsis = "gpu-mpirun [OPTION...] PROGRAM [ARGUMENT...]",
        description = "Starts an MPI program with one rank for each of the job's GPUs, on all of its hosts. Outside a"
                + " job it uses the GPUs that the shell has leased, or else leases some on this host.",
        exitCodeListHeading = "%nExit status, if nothing was launched:%n",
        exitCodeList = {"1:no usable launcher or GPU file", "2:wrong usage", "69:the daemon cannot be reached"},
        footer = {
            "%nExamples:",
            "  gpu-mpirun $AMBERHOME/bin/pmemd.cuda.MPI -O -i mdin",
            "  gpu-mpirun --one-per-rank -np 2 python train.py"
        })
public final class MpirunCommand {
    static final String NAME = "gpu-mpirun";

    @Option(
            names = {"-np", "-n"},
            paramLabel = "N",
            converter = Count.class,
            description = "The number of ranks. Default: AMBER's -ng, or else as many as the GPUs take.")
    Optional<Integer> ranks = Optional.empty();

    @Option(
            names = "--ranks-per-gpu",
            paramLabel = "K",
            converter = Count.class,
            description = "How many ranks share each GPU. Default: 1.")
    int ranksPerGpu = 1;

    @Option(names = "--one-per-rank", description = "Shows each rank one GPU, instead of all of the job's on its host.")
    boolean onePerRank;

    @Option(
            names = "--launcher",
            paramLabel = "PROGRAM",
            description = "An mpirun, mpiexec, mpirun_rsh or srun. Default: the first mpirun on PATH.")
    String launcherName = "mpirun";

    @Option(
            names = "--launcher-arg",
            paramLabel = "WORD",
            description = "One more word for the launcher's own command line. May be repeated.")
    List<String> launcherArguments = new ArrayList<>();

    @Option(names = "--dry-run", description = "Prints the command and the host file, and changes nothing.")
    boolean dryRun;

    @Mixin
    Usage.Help help = new Usage.Help();

    @Parameters(
            arity = "1..*",
            paramLabel = "PROGRAM",
            description = "The program that each rank runs, and its arguments.")
    List<String> command = new ArrayList<>();

    /** The arguments are our tree, the host file to write and the plan to write, and then the user's. */
    public static void main(String[] arguments) {
        var mpirun = new MpirunCommand();
        String[] users = Arrays.copyOfRange(arguments, 3, arguments.length);
        System.exit(Usage.parse(mpirun, true, users)
                .orElseGet(() -> mpirun.write(arguments[0], arguments[1], arguments[2], users.length)));
    }

    private int write(String home, String hostFile, String planFile, int argumentCount) {
        try {
            String plan = plan(Path.of(home).toRealPath(), hostFile, argumentCount - command.size() + 1);
            Files.writeString(Path.of(planFile), plan);
            return 0;
        } catch (Refusal e) {
            Usage.say(NAME, String.valueOf(e.getMessage()));
            return e.status();
        } catch (GpuFileException e) {
            Usage.say(NAME, e.getMessage());
        } catch (InvalidPathException e) {
            Usage.say(NAME, "cannot open " + e.getInput() + " in this locale; use a plain name");
        } catch (IOException e) {
            Usage.say(NAME, "cannot write a temporary file (" + e.getMessage() + "); make room, or set TMPDIR");
        }
        return Usage.FAILED;
    }

    private String plan(Path home, String hostFile, int programPosition) throws IOException {
        Launcher launcher = Launcher.recognise(launcherName);
        var gpulease = new Gpulease(home.resolve("bin"));
        var surroundings = new Surroundings(System.getenv(), gpulease);
        Optional<Integer> count = ranks.or(this::replicas);
        Gpus gpus = surroundings.gpus((count.orElse(1) + ranksPerGpu - 1) / ranksPerGpu, dryRun);
        Layout layout = Layout.of(gpus.countByHost(), count, ranksPerGpu);
        Files.writeString(Path.of(hostFile), launcher.flavour().hostFile(layout));

        var plan = new Plan();
        Optional<String> need = layout.needForDefaultMode(command);
        need.ifPresent(reason ->
                Usage.say(NAME, (dryRun ? "would use" : "using") + " the default compute mode, since " + reason));
        if (gpus instanceof Gpus.Wanted wanted) {
            plan.words(gpulease.leasing(wanted.count(), need.isPresent()));
        } else if (need.isPresent() && !dryRun && !gpulease.switchToDefaultMode()) {
            Usage.say(NAME, "going on with the mode as it is; if CUDA finds a GPU busy, that is why");
        }
        if (launcher.flavour() == Flavour.SRUN && !namesSlurmPlugin()) {
            Usage.say(
                    NAME,
                    "srun will use the site's default MPI plugin; if every rank runs alone, add"
                            + " --launcher-arg=--mpi=pmix");
        }
        List<String> wrapper = new ArrayList<>(
                List.of(home.resolve("libexec/gpulease-rank").toString(), "--devices=" + gpus.forWrapper()));
        if (onePerRank) {
            wrapper.add("--one-by=" + launcher.flavour().localRankVariable());
        }
        return plan.words(launcher.flavour()
                        .command(launcher.program(), layout.ranks(), dryRun ? "HOSTFILE" : hostFile, System.getenv()))
                .words(launcherArguments)
                .rank(wrapper, surroundings.job().orElse("no-job"), command, programPosition, launcher.flavour())
                .finish(dryRun);
    }

    private Optional<Integer> replicas() {
        try {
            return Amber.groups(command).map(new Count()::convert);
        } catch (TypeConversionException e) {
            throw new Refusal(Usage.MISUSED, "-ng: " + e.getMessage() + "; give the number of replicas");
        }
    }

    private boolean namesSlurmPlugin() {
        return System.getenv("SLURM_MPI_TYPE") != null
                || launcherArguments.stream().anyMatch(word -> word.startsWith("--mpi"));
    }
}
