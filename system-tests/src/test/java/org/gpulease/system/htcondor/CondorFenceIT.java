package org.gpulease.system.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.StandIn.uuid;

import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.Test;

/** Jobs of an HTCondor that hides no GPU itself, on a host that can fence. */
class CondorFenceIT {
    private static final String SEES = "echo [$CUDA_VISIBLE_DEVICES]; env -i /run/cuda-app -c";

    @Test
    void aJobOpensOnlyTheGpusThatHtcondorGaveIt() {
        try (var cluster = new FencedCluster(FencedCluster.Cgroups.any(), "n1").start()) {
            TestNode node = cluster.node("n1");
            String uuids = uuid(1) + "," + uuid(3);
            Starter starter = Starter.of(node, 7, uuids);
            assertThat(starter.prepare().status()).isZero();
            assertThat(starter.job(SEES + "; cat $PBS_GPUFILE; gpu-free; echo $NVIDIA_VISIBLE_DEVICES")
                            .lines())
                    .containsExactly("[0,1]", "n1 " + uuids, "n1-gpu0", "n1-gpu1", "0,1", uuids);

            Starter cpu = Starter.of(node, 8, "10000");
            assertThat(cpu.prepare().status()).isZero();
            assertThat(cpu.job(SEES).lines()).containsExactly("[]", "n1 no CUDA device");
            assertThat(starter.exit().status()).isZero();
            cluster.awaitClean();
        }
    }
}
