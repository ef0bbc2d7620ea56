package org.gpulease.gpufile.mpi;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.gpulease.gpufile.GpuFileException;

/** Finds out what kind of MPI launcher a program is. */
final class Launcher {
    static final String USUAL = "mpirun";

    private Launcher() {}

    static Flavour recognise(String program) {
        Optional<Flavour> known =
                program.equals(USUAL) ? Flavour.ofVersion(AskedAhead.MPIRUN_VERSION.answer()) : Flavour.ofName(program);
        return known.isPresent() ? known.get() : ask(program);
    }

    private static Flavour ask(String program) {
        String version;
        try {
            version = ChildProcess.probe(List.of(program, "--version"));
        } catch (IOException | IllegalArgumentException e) {
            throw new GpuFileException(
                    "cannot run '" + program + "'; load the MPI module that the program was built with, or name its"
                            + " launcher with --launcher");
        }
        return Flavour.ofVersion(version)
                .orElseThrow(() -> new GpuFileException(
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
