package org.gpulease.system.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs each example as it is, with the request that it makes. */
class PbsScriptsIT extends OnOneCluster {
    private static final Path EXAMPLES = Tree.SOURCE.resolve("pbs-scripts");

    private record Job(PretendJob job, Launch script) {}

    private Job submit(String name, Mpi mpi) {
        Path script = EXAMPLES.resolve(name);
        String text = Scratch.read(script);
        Matcher request = Pattern.compile("#PBS -l (nodes=(\\d):ppn=(\\d).*)").matcher(text);
        assertThat(request.find()).isTrue();
        String[] nodeFile = IntStream.rangeClosed(1, Integer.parseInt(request.group(2)))
                .boxed()
                .flatMap(host -> Collections.nCopies(Integer.parseInt(request.group(3)), "n" + host).stream())
                .toArray(String[]::new);
        PretendJob job =
                cluster.submit(request.group(1), nodeFile).withScript(text).start();
        String shell = text.startsWith("#!/bin/csh") ? "tcsh" : "bash";
        return new Job(job, cluster.script(job, mpi, "exec " + shell + " '" + script + "'"));
    }

    @Test
    void amberOnOneGpu() {
        cluster.start("nodes=1:gpus=1", "n1");

        assertThat(Ranks.visible(submit("amber-one-gpu.pbs", Mpi.MPICH).script().succeed()))
                .containsExactly("n1:1");
    }

    @Test
    void amberAcrossNodes() {
        Job amber = submit("amber-across-nodes.pbs", Mpi.OPEN_MPI);

        assertThat(Ranks.gpus(amber.script().succeed()))
                .hasSize(4)
                .containsExactlyInAnyOrderElementsOf(amber.job().gpuFile());
    }

    @Test
    void replicaExchange() {
        Job remd = submit("amber-replica-exchange.pbs", Mpi.OPEN_MPI);

        assertThat(Ranks.gpus(remd.script().succeed()))
                .containsExactlyInAnyOrder(
                        "n1-gpu0", "n1-gpu0", "n1-gpu1", "n1-gpu1", "n2-gpu0", "n2-gpu0", "n2-gpu1", "n2-gpu1");
        assertThat(cluster.n2.gpus().modes()).containsOnly("default");
    }

    @ParameterizedTest
    @EnumSource
    void legacyGpuFree(Mpi mpi) {
        cluster.start("nodes=1:gpus=1", "n2");
        Job legacy = submit("legacy-gpu-free.pbs", mpi);

        assertThat(Ranks.gpus(legacy.script().succeed()))
                .hasSize(4)
                .doesNotContain("n2-gpu0")
                .containsExactlyInAnyOrderElementsOf(legacy.job().gpuFile());
    }

    @Test
    void csh() {
        Job csh = submit("amber-csh.pbs", Mpi.OPEN_MPI);
        Path home = cluster.n1.dir().resolve("home");
        Scratch.write(home.resolve(".cshrc"), "setenv CUDA_VISIBLE_DEVICES 3\n");

        assertThat(Ranks.gpus(csh.script().env("HOME", home).succeed()))
                .containsExactlyInAnyOrder("n1-gpu0", "n1-gpu1");
        assertThat(cluster.n1.gpus().modes()).containsOnly("default");
    }

    @Test
    void taskFarm() {
        Path work = cluster.n1.dir().resolve("farm");
        IntStream.range(0, 10).forEach(run -> Scratch.write(work.resolve("runs/run " + run + "/mdin"), ""));
        // Each run waits until all four GPUs have been in use, and fails if another is on its own.
        Scratch.script(work.resolve("bin/pmemd.cuda"), """
                #!/bin/sh -e
                cd "$PBS_O_WORKDIR"
                mkdir "on-$CUDA_VISIBLE_DEVICES"
                touch "used-$CUDA_VISIBLE_DEVICES"
                until [ -e used-0 ] && [ -e used-1 ] && [ -e used-2 ] && [ -e used-3 ]; do sleep 0.1; done
                echo "$CUDA_VISIBLE_DEVICES"
                rmdir "on-$CUDA_VISIBLE_DEVICES"
                """);

        String gpus = submit("task-farm.pbs", Mpi.MPICH)
                .script()
                .env("PBS_O_WORKDIR", work)
                .env("AMBERHOME", work)
                .succeed();

        assertThat(gpus.lines()).hasSize(10).containsOnly("0", "1", "2", "3");
    }

    @Test
    void array() {
        List<String> gpus = new ArrayList<>();
        for (int task = 1; task <= 2; task++) {
            Scratch.write(cluster.n1.dir().resolve("runs/" + task + "/mdin"), "");
            gpus.addAll(Ranks.visible(submit("array.pbs", Mpi.MPICH)
                    .script()
                    .env("PBS_ARRAYID", task)
                    .succeed()));
        }

        assertThat(gpus).containsExactly("n1:0", "n1:1");
    }
}
