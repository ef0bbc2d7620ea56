package org.gpulease.system.setup;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** gpuleased generate, as an ordinary user and with no daemon. */
class GenerateIT {
    private static Launch generate(String arguments) {
        return Launch.of("sh", "-c", "exec \"$0\" generate " + arguments, Tree.bin("gpuleased"))
                .as(Launch.USER);
    }

    @ParameterizedTest
    @CsvSource({"mixed, n7 np=16 gpus=6 GTX1080 GTX1080Ti GTX1070", "mig, n7 np=16 gpus=8 A100", "none, n7 np=16"})
    void torqueNodesHasTheModelsAsProperties(String profile, String line) {
        assertThat(generate("torque-nodes --config /dev/null --node-name n7 --cpus 16 --simulate " + profile)
                        .succeed())
                .isEqualTo(line);
    }

    @Test
    void itAsksTheDriverAndCountsTheProcessors() {
        try (var node = new TestNode(4)) {
            String cpus = Launch.of("getconf", "_NPROCESSORS_ONLN").succeed();
            assertThat(node.admin("gpuleased", "generate", "torque-nodes", "--config=/dev/null", "--node-name=n1")
                            .env(node.gpus().environment())
                            .succeed())
                    .isEqualTo("n1 np=" + cpus + " gpus=4 V100");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "torque", "--simulate 4xV100 torque-nodes"})
    void itNamesWhatItCanPrint(String arguments) {
        Result result = generate(arguments).run();
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains("write one of", "torque-nodes");
    }
}
