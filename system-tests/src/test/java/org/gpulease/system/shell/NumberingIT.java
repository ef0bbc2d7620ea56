package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.gpulease.system.harness.Host;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.StandIn.Card;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A node on which CUDA puts GPU 2 first, and the device files are numbered a third way. */
class NumberingIT {
    static final List<Card> MIXED = List.of(
            new Card("Tesla K80", 2, 11_441, "3.7"),
            new Card("GeForce GTX 1080", 3, 8_119, "6.1"),
            new Card("NVIDIA H100 80GB HBM3", 1, 81_559, "9.0"),
            new Card("Tesla V100-SXM2-16GB", 0, 16_160, "7.0"));

    static TestNode node;

    @BeforeAll
    static void startNode() {
        node = new TestNode(Host.LOCAL, MIXED).start();
    }

    @AfterAll
    static void stopNode() {
        node.close();
    }

    @ParameterizedTest
    @CsvSource({
        "'', 0",
        "--model k80, 0",
        "--model 1080, 1",
        "--min-memory 80G, 2",
        "--min-capability 7.0 --model TESLA, 3",
        "--min-memory 16gb --model v100, 3"
    })
    void theProgramLandsOnTheLeasedGpu(String options, int index) {
        String app = "NVML_STAND_IN=gpus " + StandIn.cudaApp() + "; cat gpus/gpu" + index + "/mode";
        String hostName = node.admin("uname", "-n").succeed();
        String viaShell = "export CUDA_VISIBLE_DEVICES=$(gpu-free " + options + "); " + app;
        String viaRun = "gpulease run " + options + " -- sh -c '" + app + "'";
        for (String script : List.of(viaShell, viaRun)) {
            for (Launch launch : List.of(
                    node.bash(script),
                    node.bash(script).unset("CUDA_DEVICE_ORDER"),
                    node.bash(script).env("CUDA_DEVICE_ORDER", "FASTEST_FIRST"))) {
                assertThat(launch.run().lines())
                        .as(script)
                        .containsExactly(hostName + " " + StandIn.uuid(index), "exclusive_process");
            }
        }
    }

    @Test
    void valuesAreIndicesWhereverThoseAreCertain() {
        assertThat(node.bash("gpu-free -n 2").succeed()).isEqualTo("0,1");
        assertThat(node.bash("gpu-free").unset("CUDA_DEVICE_ORDER").succeed()).isEqualTo(StandIn.uuid(0));
        assertThat(node.bash("gpulease run -- printenv CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER")
                        .unset("CUDA_DEVICE_ORDER")
                        .succeed())
                .isEqualTo("0\nPCI_BUS_ID");
        try (TestNode single = new TestNode(1).start()) {
            assertThat(single.bash("gpu-free").unset("CUDA_DEVICE_ORDER").succeed())
                    .isEqualTo("0");
        }
    }

    @Test
    void formatOverridesThat() {
        assertThat(node.bash("gpu-free --format uuid").succeed()).isEqualTo(StandIn.uuid(0));
        Result unsure =
                node.bash("gpu-free --format index").unset("CUDA_DEVICE_ORDER").run();
        assertThat(unsure.out()).isEqualTo("0\n");
        assertThat(unsure.err()).contains("export CUDA_DEVICE_ORDER=PCI_BUS_ID");
    }

    @Test
    void aLostGpuShiftsCudasNumbersSoUuidsAreGiven() {
        try (TestNode damaged = new TestNode(2)) {
            damaged.gpus().setFault(0, "15");
            damaged.start();
            assertThat(damaged.states()).containsExactly("failed", "free");
            assertThat(damaged.bash("gpu-free").succeed()).isEqualTo(StandIn.uuid(1));
        }
    }
}
