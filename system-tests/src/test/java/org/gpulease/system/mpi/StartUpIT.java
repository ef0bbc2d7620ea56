package org.gpulease.system.mpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Files;
import java.nio.file.Path;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The usual calls of gpufile and gpu-mpirun load nothing that would double their time. */
class StartUpIT {
    @TempDir
    Path dir;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "gpufile devices",
                "gpufile env --shell csh",
                "gpufile hostfile --slots",
                "gpu-mpirun pmemd.cuda.MPI -O -ng 4",
                "gpu-mpirun --one-per-rank -np 2 python train.py"
            })
    void loadsNoneOfTheSlowMachinery(String command) {
        assumeFalse(Files.exists(Tree.HOME.resolve("runtime")), "the tree's own Java cannot be wrapped");
        Scratch.script(dir.resolve("bin/mpirun"), "#!/bin/sh\necho 'mpirun (Open MPI) 5.0.11'\n");
        Scratch.script(dir.resolve("bin/java"), """
                #!/bin/bash
                exec %s/bin/java "${@/#-Xlog:disable/-Xlog:class+load:file=classes}"
                """.formatted(System.getProperty("java.home")));

        Launch.of("bash", "-c", command)
                .in(dir)
                .env("PATH", dir.resolve("bin") + ":" + Tree.HOME.resolve("bin") + ":/usr/bin:/bin")
                .env("JAVA_HOME", dir)
                .env("GPULEASE_RUN_DIR", dir)
                .env("PBS_JOBID", "7.head")
                .env("CUDA_VISIBLE_DEVICES", "0,1")
                .env("PBS_GPUFILE", Scratch.write(dir.resolve("gpus"), "localhost-gpu0\nlocalhost-gpu1\nb-gpu2\n"))
                .succeed();

        // The launcher uses lambdas and regular expressions itself in some versions, so only what follows counts.
        assertThat(Scratch.read(dir.resolve("classes")).lines().dropWhile(line -> !line.contains(" org.gpulease.")))
                .anyMatch(line -> line.contains("GpuFile "))
                .noneMatch(line ->
                        line.matches(".*(\\$\\$Lambda| java.util.regex| picocli| com.fasterxml| org.apache).*"));
    }
}
