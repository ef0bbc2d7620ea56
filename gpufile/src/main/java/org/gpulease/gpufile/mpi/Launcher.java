package org.gpulease.gpufile.mpi;

import java.io.IOException;
import java.util.List;
import org.gpulease.gpufile.Usage;

/** An MPI launcher that is installed here. */
record Launcher(String program, Flavour flavour) {
    static Launcher recognise(String program) {
        return new Launcher(program, Flavour.ofName(program).orElseGet(() -> ask(program)));
    }

    private static Flavour ask(String program) {
        String version;
        try {
            version = Programs.probe(List.of(program, "--version"));
        } catch (IOException | IllegalArgumentException e) {
            throw new Refusal(
                    Usage.FAILED,
                    "cannot run '" + program + "'; load the MPI module that the program was built with, or name its"
                            + " launcher with --launcher");
        }
        return Flavour.ofVersion(version)
                .orElseThrow(() -> new Refusal(
                        Usage.FAILED,
                        "%s is not the launcher of Open MPI, MPICH, MVAPICH or Intel MPI (--version says '%.200s');"
                                        .formatted(
                                                program,
                                                version.strip()
                                                        .lines()
                                                        .findFirst()
                                                        .orElse(""))
                                + " name one of those, mpirun_rsh or srun with --launcher"));
    }
}
