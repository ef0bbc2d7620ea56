package org.gpulease.system.fence;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.mpi.Mpi;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CgroupV2IT extends OnBusyHosts {
    CgroupV2IT() {
        super(FencedCluster.Cgroups.V2);
    }

    @ParameterizedTest
    @EnumSource
    void ranksLandOnTheJobsGpusThoughItsSharesAreUnequal(Mpi mpi) {
        List<String> ranks = launch(mpi, "nodes=1:ppn=2:gpus=2+1:ppn=1:gpus=1", List.of("n1", "n1", "n2"), """
                mpirun -np 3 -machinefile $PBS_NODEFILE $PWD/rank | sort
                gpu-mpirun --one-per-rank /run/cuda-app | sort
                gpulease run -n 2 -- gpu-mpirun --one-per-rank /run/cuda-app | sort
                """);
        String onN2 = job.task("n2", "/run/cuda-app").succeed();
        assertThat(onN2).isIn(N2_FIRST, N2_SECOND);
        assertThat(ranks).containsExactly(N1_FIRST, N1_SECOND, onN2, N1_FIRST, N1_SECOND, onN2, N1_FIRST, N1_SECOND);
    }

    @ParameterizedTest
    @EnumSource
    void soDoThoseOfAScriptThatCallsGpuFreeInAJobWithoutGpus(Mpi mpi) {
        assertThat(launch(mpi, "nodes=2:ppn=2", List.of("n1", "n1", "n2", "n2"), """
                        export CUDA_VISIBLE_DEVICES=$(gpu-free)
                        mpirun -np 4 -machinefile $PBS_NODEFILE $PWD/rank | sort
                        """))
                .containsExactly(N1_FIRST, N1_SECOND, N2_FIRST, N2_SECOND);
    }

    /** The launcher has pbs_mom start its helpers, as one built for Torque does. Only root can play that part. */
    private List<String> launch(Mpi mpi, String resources, List<String> nodeFile, String script) {
        job = cluster.mom()
                .submitAs("root", nextId(), resources, nodeFile.toArray(String[]::new))
                .withScript(script)
                .start();
        Path dir = cluster.node("n1").dir();
        Path spawn = Scratch.script(dir.resolve("spawn"), """
                #!/bin/sh
                while [ "${1#-}" != "$1" ]; do shift; done
                shift
                exec '%s' env -i -C / HOME=/ PATH=/usr/bin:/bin PBS_JOBID=$PBS_JOBID %s sh -c "$*"
                """.formatted(
                        String.join("' '", cluster.node("n2").host().entry()), PretendMom.hook("job-starter")));
        Scratch.script(
                dir.resolve("rank"), "#!/bin/sh\nexec /run/cuda-app -d $OMPI_COMM_WORLD_LOCAL_RANK$MPI_LOCALRANKID\n");
        return job.script(script)
                .env(mpi.environment())
                .unset("GPULEASE_RUN_DIR")
                .env("OMPI_MCA_plm_rsh_agent", spawn)
                .env("PRTE_MCA_plm_ssh_agent", spawn)
                .env("HYDRA_LAUNCHER", "ssh")
                .env("HYDRA_LAUNCHER_EXEC", spawn)
                .succeed()
                .lines()
                .toList();
    }
}
