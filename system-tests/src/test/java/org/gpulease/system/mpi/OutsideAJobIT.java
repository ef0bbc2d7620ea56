package org.gpulease.system.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** gpu-mpirun in an ordinary user's shell. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OutsideAJobIT {
    private final TestNode node = new TestNode(4);

    @BeforeAll
    void start() {
        node.start();
    }

    @AfterEach
    void nothingIsLeft() {
        node.awaitClean();
    }

    @AfterAll
    void stop() {
        node.close();
    }

    private Launch bash(String script) {
        return node.bash(script).env(Mpi.MPICH.environment());
    }

    @Test
    void leasesForAsLongAsItRunsWhateverTheProfileSays() {
        Running other = node.hold("");
        Running ranks = bash("CUDA_VISIBLE_DEVICES=0 gpu-mpirun -np 2 --one-per-rank"
                        + " sh -c 'echo $CUDA_VISIBLE_DEVICES; until [ -e enough ]; do sleep 0.1; done' </dev/null")
                .start();

        assertThat(ranks.awaitLines(2)).doesNotHaveDuplicates().isSubsetOf("1", "2", "3");
        assertThat(node.gpus().modes()).filteredOn("exclusive_process"::equals).hasSize(3);
        node.bash("touch enough").succeed();
        ranks.succeed();
        other.succeed();
    }

    @Test
    void putsMoreRanksThanTheNodeHasGpusOnAllOfThem() {
        assertThat(bash("gpu-mpirun --dry-run -np 6 md").succeed())
                .contains("gpulease run -n 4 --mode default -- mpirun -n 6");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "export CUDA_VISIBLE_DEVICES=$(gpu-free -n 3 --format uuid); gpu-mpirun pmemd.cuda.MPI",
                "gpulease run -n 3 -- gpu-mpirun pmemd.cuda.MPI"
            })
    void usesALeaseThatItAlreadyHas(String script) {
        assertThat(Ranks.gpus(bash(script).succeed())).hasSize(3).doesNotHaveDuplicates();
    }
}
