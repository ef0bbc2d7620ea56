package org.gpulease.system.setup;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Pattern;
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

    @Test
    void theInventoryHasFullUuidsAndBothFormsOfProperties() {
        assertThat(generate("htcondor-inventory --config /dev/null --simulate 1xV100")
                        .succeed())
                .matches("""
                        DetectedGPUs="GPU-([0-9a-f-]{36})"
                        CUDACapability=7.0
                        CUDADeviceName="Tesla V100-SXM2-16GB"
                        CUDADriverVersion=12.4
                        CUDAGlobalMemoryMb=16384
                        CUDAMaxSupportedVersion=12040
                        GPU_\\w{36}=\\[ id="GPU-\\1"; DeviceUuid="\\1"; Capability=7.0; .*GlobalMemoryMb=16384; .*]""");
    }

    @Test
    void amongMixedCardsAFlatAttributeIsTheSlotsOwn() {
        assertThat(generate("htcondor-inventory --config /dev/null --simulate mixed")
                        .run()
                        .lines())
                .contains(
                        "CUDACapability=6.1",
                        "CUDADeviceName=MY.GPUs_DeviceName",
                        "CUDAGlobalMemoryMb=MY.GPUs_GlobalMemoryMb ?: 8192");
    }

    /** Each type's processors, GPUs and count. */
    @ParameterizedTest
    @CsvSource({
        "4xV100 --cpus 16 --cpus-per-slot 4, 1 1 4 4 0 3",
        "4xV100 --cpus 18 --cpus-per-gpu 2 --cpus-per-slot 4, 2 1 4 4 0 2 2 0 1",
        "4xV100 --cpus 4 --partitionable, 4 4 1",
        "mixed --cpus 16 --partitionable, 4 4 1 1 1 1 1 1 1 10 0 1"
    })
    void slotsUseEveryProcessorAndGpu(String options, String numbers) {
        String text = generate("htcondor-slots --config /dev/null --simulate " + options)
                .succeed();
        assertThat(Pattern.compile("(?m)^(?:  cpus|  GPUs|NUM_SLOTS_TYPE_.) = ([0-9]+)")
                        .matcher(text)
                        .results()
                        .map(found -> found.group(1))
                        .collect(joining(" ")))
                .isEqualTo(numbers);
    }

    @Test
    void tooFewProcessorsAreRefused() {
        assertThat(generate("htcondor-slots --config /dev/null --simulate 4xV100 --cpus 3")
                        .run())
                .isEqualTo(
                        new Result(
                                2,
                                "",
                                "gpuleased: 4 GPUs need 4 processors, and there are 3; lower --cpus-per-gpu, or raise --cpus\n"));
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
