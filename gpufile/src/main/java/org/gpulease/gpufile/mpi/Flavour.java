package org.gpulease.gpufile.mpi;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A kind of MPI launcher. */
enum Flavour {
    /** It takes some options for its own even after the program's name, and rewrites others. */
    OPEN_MPI("OMPI_COMM_WORLD_LOCAL_RANK", "(?s):|--?(.*mca|am|tune|.*-by|bind-to|runtime-options)(=.*)?"),
    /** MPICH, MVAPICH and Intel MPI. */
    HYDRA("MPI_LOCALRANKID", ":"),
    /** MVAPICH2's, which pastes the arguments into a command for the remote shell. */
    MPIRUN_RSH("MV2_COMM_WORLD_LOCAL_RANK", "(?s)|.*[^\\w./=+,@-].*"),
    SRUN("SLURM_LOCALID", ":");

    private final String localRankVariable;
    private final Pattern mangled;

    Flavour(String localRankVariable, String mangled) {
        this.localRankVariable = localRankVariable;
        this.mangled = Pattern.compile(mangled);
    }

    /** The launchers that their names give away, and that do not all answer to --version. */
    static Optional<Flavour> ofName(String program) {
        return switch (program.substring(program.lastIndexOf('/') + 1)) {
            case "mpirun_rsh" -> Optional.of(MPIRUN_RSH);
            case "srun" -> Optional.of(SRUN);
            default -> Optional.empty();
        };
    }

    static Optional<Flavour> ofVersion(String text) {
        if (text.contains("(Open MPI)") || text.contains("(OpenRTE)")) {
            return Optional.of(OPEN_MPI);
        } else if (text.contains("HYDRA build details") || text.contains("Intel(R) MPI Library")) {
            return Optional.of(HYDRA);
        }
        return Optional.empty();
    }

    String localRankVariable() {
        return localRankVariable;
    }

    /** Whether this argument would not reach the program as it is. A lone colon begins a second program. */
    boolean mangles(String argument) {
        return mangled.matcher(argument).matches();
    }

    /** Open MPI takes a name that stands alone to mean a rank for each core. The others have no "slots=". */
    String hostFile(Layout layout) {
        return layout.hosts().stream()
                .map(host -> this == OPEN_MPI
                        ? host.name() + " slots=" + host.ranks() + "\n"
                        : (host.name() + "\n").repeat(host.ranks()))
                .collect(joining());
    }

    /** The command line, up to what each rank runs. */
    List<String> command(String program, int ranks, String hostFile, Map<String, String> environment) {
        String count = Integer.toString(ranks);
        return switch (this) {
            case OPEN_MPI -> {
                // Left alone it binds every job's ranks to the node's first cores, and refuses more ranks than ppn.
                List<String> command = new ArrayList<>(List.of(program, "-np", count, "--hostfile", hostFile));
                command.addAll(List.of("--map-by", "slot", "--bind-to", "none", "--oversubscribe"));
                // The others send the whole environment; without these, ranks lose what `module load` gave.
                Stream.of("PATH", "LD_LIBRARY_PATH")
                        .filter(environment::containsKey)
                        .forEach(name -> command.addAll(List.of("-x", name)));
                yield command;
            }
            // Intel's -f and -hostfile drop repeated names.
            case HYDRA -> List.of(program, "-n", count, "-machinefile", hostFile);
            case MPIRUN_RSH -> List.of(program, "-export", "-np", count, "-hostfile", hostFile);
            // -O allows more ranks than the job has CPUs.
            case SRUN ->
                List.of(
                        "env",
                        "-u",
                        "SLURM_NTASKS_PER_NODE",
                        "SLURM_HOSTFILE=" + hostFile,
                        program,
                        "-n",
                        count,
                        "-m",
                        "arbitrary",
                        "-O");
        };
    }
}
