package org.gpulease.gpufile.mpi;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.gpulease.gpufile.AnyArguments;
import org.gpulease.gpufile.PlainArguments;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The gpu-mpirun program's options. */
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
            converter = RankCount.Converter.class,
            description = "The number of ranks. Default: AMBER's -ng, or else as many as the GPUs take.")
    Optional<Integer> ranks = Optional.empty();

    @Option(
            names = "--ranks-per-gpu",
            paramLabel = "K",
            converter = RankCount.Converter.class,
            description = "How many ranks share each GPU. Default: 1.")
    int ranksPerGpu = 1;

    @Option(names = "--one-per-rank", description = "Shows each rank one GPU, instead of all of the job's on its host.")
    boolean onePerRank;

    @Option(
            names = "--launcher",
            paramLabel = "PROGRAM",
            description = "An mpirun, mpiexec, mpirun_rsh or srun. Default: the first mpirun on PATH.")
    String launcherName = Launcher.USUAL;

    @Option(
            names = "--launcher-arg",
            paramLabel = "WORD",
            description = "One more word for the launcher's own command line. May be repeated.")
    List<String> launcherArguments = new ArrayList<>();

    @Option(names = "--dry-run", description = "Prints the command and the host file, and changes nothing.")
    boolean dryRun;

    @Mixin
    AnyArguments.Help help = new AnyArguments.Help();

    @Parameters(
            arity = "1..*",
            paramLabel = "PROGRAM",
            description = "The program that each rank runs, and its arguments.")
    List<String> command = new ArrayList<>();

    /** Fills in the options and returns true, or changes nothing if that takes picocli. */
    boolean readPlainly(List<String> words) {
        Optional<PlainArguments> usual = PlainArguments.read(
                words, Set.of("--one-per-rank", "--dry-run"), Set.of("-np", "--ranks-per-gpu", "--launcher"), true);
        if (usual.isEmpty()) {
            return false;
        }
        PlainArguments plain = usual.get();
        Optional<Integer> inAll = RankCount.of(requireNonNullElse(plain.value("-np"), ""));
        Optional<Integer> perGpu = RankCount.of(requireNonNullElse(plain.value("--ranks-per-gpu"), "1"));
        if (inAll.isPresent() != plain.has("-np") || perGpu.isEmpty()) {
            return false;
        }
        ranks = inAll;
        ranksPerGpu = perGpu.get();
        onePerRank = plain.has("--one-per-rank");
        launcherName = requireNonNullElse(plain.value("--launcher"), launcherName);
        dryRun = plain.has("--dry-run");
        command = plain.operands();
        return true;
    }
}
