package org.gpulease.system.torque;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.harness.Host;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Jobs on nodes and under settings that differ from the usual. */
class SiteSettingsIT {
    private static final String EXCLUSIVE = "exclusive_process";

    private final TestNode node = new TestNode(
            Host.LOCAL,
            Stream.of(2, 3, 0, 1)
                    .map(minor -> new StandIn.Card("Tesla V100-SXM2-16GB", minor, 16_384, "7.0"))
                    .toList());
    private final PretendMom mom = new PretendMom(node);

    @AfterEach
    void close() {
        node.close();
    }

    @Test
    void torquesOwnChoiceIsAdoptedAsTorqueReadsIt() {
        node.start();
        PretendJob job = mom.submit("1.head", "nodes=1:gpus=2", "n1")
                .withTorquesChoice("n1-gpu1", "n1-gpu0")
                .start();
        assertThat(job.start().gpuFile()).containsExactly("n1-gpu2", "n1-gpu3");
        assertThat(job.script("echo $CUDA_VISIBLE_DEVICES")
                        .env("CUDA_VISIBLE_DEVICES", "1,0")
                        .succeed())
                .isEqualTo("2,3");
        assertThat(node.gpus().modes()).containsExactly("default", "default", EXCLUSIVE, EXCLUSIVE);

        PretendJob clashing = mom.submit("2.head", "nodes=1:gpus=2", "n1").withTorquesChoice("n1-gpu2", "n1-gpu1");
        Result refused = clashing.prologue();
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.err()).contains("1.head");
        assertThat(node.states()).containsExactly("free", "free", "leased", "leased");
        clashing.end();

        mom.version("5.1.3");
        PretendJob older =
                mom.submit("3.head", "", "n1").withTorquesChoice("n1-gpu1").start();
        assertThat(older.start().visibleOn("n1")).isEqualTo("1");
        older.end();
        job.end();
        node.awaitClean();
    }

    @Test
    void eachGpuGoesBackToTheModeThatItHad() {
        node.gpus().setMode(1, EXCLUSIVE);
        node.start();
        for (String mode : List.of("default", EXCLUSIVE)) {
            PretendJob job =
                    mom.submit("1.head", "nodes=1:gpus=2:" + mode, "n1").start();
            assertThat(node.gpus().modes()).startsWith(mode, mode);
            job.end();
            assertThat(node.gpus().modes()).startsWith("default", EXCLUSIVE);
        }
    }

    @Test
    void aQueueOrAPropertyImpliesGpus() {
        node.flags("--implied-gpus", "queue:gpuq=1,property:v100=2").start();
        assertThat(mom.submit("1.head", "", "n1").inQueue("gpuq").start().visibleOn("n1"))
                .isEqualTo("0");
        assertThat(mom.submit("2.head", "nodes=1:v100", "n1").start().visibleOn("n1"))
                .isEqualTo("1,2");
        assertThat(mom.submit("3.head", "nodes=1", "n1").start().visibleOn("n1"))
                .isEqualTo("-1");
        assertThat(node.runDir().resolve("implied-gpus")).content().contains("QUEUE=gpuq\n", "PROPERTY=v100\n");
    }

    @Test
    void unrequestedJobsCanBeLeftAlone() {
        node.flags("--unrequested-jobs", "leave").start();
        assertThat(mom.submit("1.head", "nodes=1", "n1")
                        .start()
                        .script("echo ${CUDA_VISIBLE_DEVICES-unset}")
                        .succeed())
                .isEqualTo("unset");
        assertThat(mom.submit("2.head", "nodes=1:gpus=1", "n1").start().visibleOn("n1"))
                .isEqualTo("0");
    }

    @Test
    void unrequestedJobsCanBeForbiddenToLease() {
        node.flags("--unrequested-jobs", "forbid").start();
        PretendJob job = mom.submit("1.head", "nodes=1", "n1").start();
        assertThat(job.visibleOn("n1")).isEqualTo("-1");
        for (String command : List.of("gpu-free", "gpu-free -n 1", "gpulease run -- true")) {
            assertThat(job.script(command).run().status()).as(command).isEqualTo(77);
        }
        assertThat(mom.submit("2.head", "nodes=1:gpus=1", "n1")
                        .start()
                        .script("gpu-free -n 1")
                        .succeed())
                .isEqualTo("0");
    }

    @Test
    void gpuFreeTakesOneGpuForSoManyProcessors() {
        node.flags("--cores-per-gpu", 2).start();
        assertThat(mom.submit("1.head", "nodes=1:ppn=4", "n1", "n1", "n1", "n1")
                        .start()
                        .script("gpu-free")
                        .succeed())
                .isEqualTo("0,1");
        assertThat(mom.submit("2.head", "nodes=1", "n1")
                        .start()
                        .script("gpu-free")
                        .succeed())
                .isEqualTo("2");
    }
}
