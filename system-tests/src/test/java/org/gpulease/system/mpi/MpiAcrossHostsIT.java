package org.gpulease.system.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real launchers on two hosts: every rank must be on a GPU of its job. */
class MpiAcrossHostsIT extends OnOneCluster {
    private static final String EQUAL = "nodes=2:ppn=2:gpus=2";
    private static final String UNEQUAL = "nodes=n1:ppn=1:gpus=1+n2:ppn=3:gpus=3";
    private static final String PLAIN = "mpirun -np 4 -machinefile $PBS_NODEFILE ";

    /** Has GPU 0 of n1, and 1 to 3 of n2. */
    private PretendJob jobWithDifferentIndices() {
        cluster.start("nodes=1:gpus=1", "n2");
        PretendJob job = cluster.start(UNEQUAL, "n1", "n2", "n2", "n2");
        assertThat(job.gpuFile()).containsExactly("n1-gpu0", "n2-gpu1", "n2-gpu2", "n2-gpu3");
        return job;
    }

    @ParameterizedTest
    @EnumSource
    void plainMpirunKeepsToItsJobOnPartlyUsedHosts(Mpi mpi) {
        PretendJob onFirst = cluster.start("nodes=1:gpus=1", "n1");
        PretendJob onSecond = cluster.start("nodes=1:gpus=2", "n2");
        PretendJob job = cluster.start(EQUAL, "n1", "n1", "n2", "n2");

        String ranks = cluster.script(job, mpi, PLAIN + "$AMBERHOME/bin/pmemd.cuda.MPI -O -i mdin")
                .succeed();

        assertThat(Ranks.gpus(ranks))
                .containsExactlyInAnyOrderElementsOf(job.gpuFile())
                .doesNotContainAnyElementsOf(onFirst.gpuFile())
                .doesNotContainAnyElementsOf(onSecond.gpuFile());
    }

    @Test
    void plainOpenMpiIsRightWhereIndicesDiffer() {
        PretendJob job = jobWithDifferentIndices();

        // Open MPI finds a program in the working directory too, so its agent must.
        String ranks = cluster.script(
                        job,
                        Mpi.OPEN_MPI,
                        "gpufile hostfile --slots >hosts; ln -sf $AMBERHOME/bin/pmemd.cuda.MPI md; mpirun -np 4 -machinefile hosts md")
                .succeed();

        assertThat(Ranks.gpus(ranks)).containsExactlyInAnyOrderElementsOf(job.gpuFile());
    }

    @Test
    void theFirstHostsSmallerShareIsNotForcedOnTheSecond() {
        PretendJob job = cluster.start(UNEQUAL, "n1", "n2", "n2", "n2");

        String ranks = cluster.script(
                        job,
                        Mpi.OPEN_MPI,
                        "mpirun -np 4 -host n1:1,n2:3 -x CUDA_VISIBLE_DEVICES $AMBERHOME/bin/pmemd.cuda.MPI")
                .succeed();

        assertThat(Ranks.gpus(ranks)).containsExactlyInAnyOrder("n1-gpu0", "n2-gpu0", "n2-gpu1", "n2-gpu2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpirun -np 2", "gpu-mpirun -np 2"})
    void aTaskKeepsToItsPartOfTheJob(String launcher) {
        PretendJob job = cluster.start(EQUAL, "n1", "n1", "n2", "n2");
        Running other = cluster.script(job, Mpi.OPEN_MPI, "gpulease run -n 1 -- sh -c 'echo; read x || :'")
                .start();
        other.awaitLines(1);

        String ranks = cluster.script(job, Mpi.OPEN_MPI, "gpulease run -n 1 -- " + launcher + " pmemd.cuda.MPI")
                .succeed();

        other.succeed();
        assertThat(Ranks.visible(ranks)).containsExactly("n1:1", "n1:1");
    }

    @Test
    void aTaskWithAllOfTheFirstHostsShareStaysThere() {
        PretendJob job = cluster.start(EQUAL, "n1", "n1", "n2", "n2");

        String ranks = cluster.script(job, Mpi.MPICH, "gpulease run -n 2 -- gpu-mpirun pmemd.cuda.MPI")
                .succeed();

        assertThat(Ranks.gpus(ranks)).containsExactlyInAnyOrder("n1-gpu0", "n1-gpu1");
    }

    @ParameterizedTest
    @EnumSource
    void gpuMpirunGivesEachHostItsOwnGpus(Mpi mpi) {
        PretendJob job = jobWithDifferentIndices();

        Result result = cluster.script(job, mpi, "gpu-mpirun pmemd.cuda.MPI -O").run();

        assertThat(result.status()).as("%s", result).isZero();
        assertThat(Ranks.gpus(result.out())).containsExactlyInAnyOrderElementsOf(job.gpuFile());
        assertThat(Ranks.visible(result.out())).containsOnly("n1:0", "n2:1,2,3");
        assertThat(result.err()).contains("using the default compute mode");
        assertThat(cluster.n2.gpus().modes()).containsExactly("exclusive_process", "default", "default", "default");
        assertThat(cluster.n2.states()).containsOnly("leased");
    }

    @ParameterizedTest
    @EnumSource
    void onePerRankMasksAndKeepsExclusiveMode(Mpi mpi) {
        PretendJob job = jobWithDifferentIndices();

        String ranks = cluster.script(
                        job, mpi, "ln -sf $AMBERHOME/bin/pmemd.cuda.MPI md; gpu-mpirun --one-per-rank ./md")
                .succeed();

        assertThat(Ranks.visible(ranks)).containsExactlyInAnyOrder("n1:0", "n2:1", "n2:2", "n2:3");
        assertThat(cluster.n2.gpus().modes()).containsOnly("exclusive_process");
    }

    @Test
    void gpuMpirunLeasesForAJobThatAskedForNoGpus() {
        PretendJob job = cluster.start("nodes=2:ppn=2", "n1", "n1", "n2", "n2");

        String ranks =
                cluster.script(job, Mpi.MPICH, "gpu-mpirun pmemd.cuda.MPI").succeed();

        assertThat(Ranks.gpus(ranks)).hasSize(4).containsExactlyInAnyOrderElementsOf(job.gpuFile());
    }

    @Test
    void gpufileInARankGoesByTheKernelsNameAndNotHostname() {
        PretendJob job = jobWithDifferentIndices();

        String ranks = cluster.script(job, Mpi.MPICH, """
                        gpufile hostfile >hosts
                        mpirun -np 2 -machinefile hosts sh -c 'echo $HOSTNAME $(uname -n) $(gpufile devices)'""").succeed();

        assertThat(ranks.lines()).containsExactlyInAnyOrder("n1 n1 0", "n1 n2 1,2,3");
    }
}
