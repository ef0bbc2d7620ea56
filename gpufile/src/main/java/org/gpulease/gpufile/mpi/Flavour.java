package org.gpulease.gpufile.mpi;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.gpufile.HostFile;

/** A kind of MPI launcher. */
enum Flavour {
    OPEN_MPI("OMPI_COMM_WORLD_LOCAL_RANK"),
    /** MPICH, MVAPICH and Intel MPI. */
    HYDRA("MPI_LOCALRANKID"),
    /** MVAPICH2's. */
    MPIRUN_RSH("MV2_COMM_WORLD_LOCAL_RANK"),
    SRUN("SLURM_LOCALID");

    /** How the options end that Open MPI rewrites, or takes for its own even after the program's name. */
    private static final List<String> OPEN_MPIS_OWN =
            List.of("mca", "-am", "-tune", "-by", "-bind-to", "-runtime-options");

    private final String localRankVariable;

    Flavour(String localRankVariable) {
        this.localRankVariable = localRankVariable;
    }

    /** The launchers that their names give away, and that do not all answer to --version. */
    static Optional<Flavour> ofName(String program) {
        return switch (new File(program).getName()) {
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
        return switch (this) {
            case OPEN_MPI -> argument.equals(":") || isOpenMpisOwn(argument);
            case HYDRA, SRUN -> argument.equals(":");
            // It pastes the arguments into a command for the remote shell.
            case MPIRUN_RSH -> !argument.matches("[\\w./=+,@-]+");
        };
    }

    private static boolean isOpenMpisOwn(String argument) {
        for (String ending : OPEN_MPIS_OWN) {
            if (argument.startsWith("-") && (argument + "=").contains(ending + "=")) {
                return true;
            }
        }
        return false;
    }

    /** Open MPI takes a name that stands alone to mean a rank for each core. The others have no "slots=". */
    String hostFile(Layout layout) {
        var text = new StringBuilder();
        for (Layout.HostRanks host : layout.hosts()) {
            text.append(HostFile.lines(host.name(), host.ranks(), this == OPEN_MPI));
        }
        return text.toString();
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
                for (String name : List.of("PATH", "LD_LIBRARY_PATH")) {
                    if (environment.containsKey(name)) {
                        command.addAll(List.of("-x", name));
                    }
                }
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
