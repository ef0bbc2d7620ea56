package org.gpulease.system.mpi;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;

/** An installed MPI, and the stand-in for AMBER built with it. */
public enum Mpi {
    OPEN_MPI("openmpi"),
    MPICH("mpich");

    private final String name;

    Mpi(String name) {
        this.name = name;
    }

    /** Debian tells the two apart by a suffix, and the RHEL family by a directory. */
    private String program(String plain) {
        Path own = Path.of("/usr/lib64", name, "bin", plain);
        return Files.exists(own) ? own.toString() : plain + "." + name;
    }

    /** An AMBERHOME, whose bin also has this MPI's mpirun. */
    Path home() {
        Path home = Tree.SHARED.resolve(name);
        Path bin = home.resolve("bin");
        if (Files.notExists(home)) {
            Path source = Tree.fixture("mpi/pmemd.c");
            Scratch.script(bin.resolve("mpirun"), "#!/bin/sh\nexec " + program("mpirun") + " \"$@\"\n");
            Launch.of(program("mpicc"), "-Wall", "-Werror", "-o", bin.resolve("pmemd.cuda.MPI"), source)
                    .succeed();
            Launch.of("gcc", "-DSERIAL", "-o", bin.resolve("pmemd.cuda"), source)
                    .succeed();
        }
        return home;
    }

    /** What loading the site's modules would set. */
    public Map<String, String> environment() {
        return Map.of(
                "AMBERHOME", home().toString(),
                "PATH", home().resolve("bin") + ":" + Tree.HOME.resolve("bin") + ":/usr/bin:/bin:/usr/sbin",
                "OMPI_ALLOW_RUN_AS_ROOT", "1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1",
                // The machine may have fewer cores than a job has processors.
                "OMPI_MCA_rmaps_base_oversubscribe", "1",
                "OMPI_MCA_mpi_yield_when_idle", "1",
                "PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
    }
}
