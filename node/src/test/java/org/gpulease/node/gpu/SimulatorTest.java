package org.gpulease.node.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.gpulease.lease.Activity;
import org.gpulease.lease.Capability;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class SimulatorTest {
    private static final String T4 = "\"name\": \"Tesla T4\", \"memoryMib\": 15360, \"capability\": \"7.5\"";

    @TempDir
    Path dir;

    static Set<String> builtInNames() {
        return Profiles.builtIn().keySet();
    }

    @ParameterizedTest
    @MethodSource("builtInNames")
    void builtInProfilesHaveDistinctGpusThatStayTheSame(String name) throws DriverException {
        List<Gpu> gpus = inventory(name);
        assertThat(gpus.stream().map(Gpu::uuid))
                .doesNotHaveDuplicates()
                .allMatch(uuid -> uuid.matches("GPU-[-0-9a-f]{36}"));
        assertThat(inventory(name.toUpperCase(Locale.ROOT))).isEqualTo(gpus);
        if (name.matches("\\dx.*")) {
            assertThat(gpus).hasSize(name.charAt(0) - '0');
        }
    }

    @Test
    void profilesCoverTheAwkwardNodes() throws DriverException {
        assertThat(inventory("none")).isEmpty();
        assertThat(inventory("shuffled-minors")).extracting(Gpu::minor).containsExactly(4, 5, 6, 7, 2, 3, 0, 1);
        assertThat(inventory("mixed").get(2).name()).isEqualTo("GeForce GTX 1080 Ti");
    }

    @Test
    void migInstancesHaveTheirProfileInTheirNames() throws DriverException {
        assertThat(Simulator.load("mig", dir).open(0).instances().orElseThrow())
                .hasSize(7)
                .allSatisfy(instance -> {
                    assertThat(instance.gpu().name()).isEqualTo("NVIDIA A100-SXM4-40GB MIG 1g.5gb");
                    assertThat(instance.gpu().memoryBytes()).isEqualTo(5L << 30);
                });
    }

    @Test
    void activityComesFromFiles() throws DriverException, IOException {
        Device device = Simulator.load("1xV100", dir).open(0);
        Files.writeString(dir.resolve("gpu0/utilisation"), "87\r\n");
        Files.writeString(dir.resolve("gpu0/used-mib"), "2048");
        Files.writeString(dir.resolve("gpu0/watts"), "250");
        assertThat(device.activity())
                .isEqualTo(new Activity(
                        OptionalInt.of(87), OptionalLong.of(2L << 30), OptionalLong.of(250_000), OptionalLong.empty()));
        assertThat(Simulator.load("mig", dir).open(0).activity().utilisation()).isEmpty();
        Files.writeString(dir.resolve("gpu0/utilisation"), "101");
        assertThatThrownBy(device::activity).hasMessageContaining("from 0 to 100");
    }

    @Test
    void anUnknownNameListsTheKnownOnes() {
        assertThatThrownBy(() -> inventory("4xV1000"))
                .hasMessageContainingAll("'4xV1000'", "4xV100,", "dgx-a100", "none");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE"})
    void readsAFileAsEditorsSaveIt(String encoding) throws Exception {
        String text = "\uFEFF{\"gpus\": [\r\n\r\n\t{\"count\": 2, \"minor\": 3, %s},\r\n{%s}]}\r\n".formatted(T4, T4);
        Path file = Files.write(dir.resolve("my node.json"), text.getBytes(encoding));
        assertThat(inventory(file.toString()))
                .allMatch(gpu ->
                        gpu.memoryBytes() == 15_360L << 20 && gpu.capability().equals(new Capability(7, 5)))
                .extracting(Gpu::index, Gpu::minor)
                .containsExactly(tuple(0, 3), tuple(1, 4), tuple(2, 2));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                      | bad JSON
            {"gpus": [                              | bad JSON at line 1
            {"gpus": []} {}                         | text follows
            []                                      | not a JSON object
            {}                                      | no list of "gpus"
            {"GPUs": []}                            | the key "GPUs"
            {"gpus": [null]}                        | GPU 0 is not a JSON object
            {"gpus": [{}]}                          | needs a "name"
            {"gpus": [{"name": "T4"}]}              | needs a "capability"
            {"gpus": [{"memory": 1, $}]}            | the key "memory"
            {"gpus": [{"count": 0, $}]}             | from 1 to 248 as "count"
            {"gpus": [{"count": 99999999999, $}]}   | from 1 to 248 as "count"
            {"gpus": [{"count": 248, $}, {$}]}      | at most 248 GPUs
            {"gpus": [{$}, {"minor": 0, $}]}        | two GPUs have the minor number 0
            """)
    void aBadFileGetsItsCauseAndAnExample(String json, String cause) throws IOException {
        Path file = Files.writeString(dir.resolve("node.json"), json.replace("$", T4));
        assertThatThrownBy(() -> inventory(file.toString()))
                .isInstanceOf(DriverException.class)
                .hasMessageContainingAll(file.toString(), cause, "write it like");
    }

    @Test
    void modesOutlastTheSimulator() throws DriverException {
        assertThat(open(1).setComputeMode(ComputeMode.EXCLUSIVE_PROCESS)).isTrue();
        assertThat(open(1).computeMode()).isEqualTo(ComputeMode.EXCLUSIVE_PROCESS);
        assertThat(open(0).computeMode()).isEqualTo(ComputeMode.DEFAULT);
    }

    @Test
    void aForeignProcessIsListedWhileItLives() throws Exception {
        Device device = open(0);
        Process foreign = new ProcessBuilder("cat").start();
        inject("processes", foreign.pid() + "\r\n\r\n");
        assertThat(device.computeProcesses()).containsExactly((int) foreign.pid());
        foreign.destroyForcibly().waitFor();
        assertThat(device.computeProcesses()).isEmpty();
    }

    @Test
    void aLostGpuFailsEveryCall() throws Exception {
        Device device = open(0);
        inject("fault", " Lost\r\n");
        assertThatThrownBy(device::computeProcesses).hasMessageContaining("fallen off the bus");
        assertThatThrownBy(() -> open(0)).hasMessageContaining("fallen off the bus");
        assertThat(open(1).computeProcesses()).isEmpty();
    }

    @Test
    void aHungGpuAnswersOnceMended() throws Exception {
        Device device = open(0);
        Path fault = inject("fault", "hang");
        var call = new FutureTask<>(device::computeMode);
        new Thread(call).start();
        assertThatThrownBy(() -> call.get(200, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        Files.delete(fault);
        assertThat(call.get(1, TimeUnit.MINUTES)).isEqualTo(ComputeMode.DEFAULT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mode", "processes", "fault"})
    void aMistypedStateFileIsNamed(String name) throws Exception {
        Device device = open(0);
        Path file = inject(name, "oops");
        assertThatThrownBy(() -> new Reading.Working(device.computeMode(), device.computeProcesses()))
                .hasMessageContaining(file + " must hold");
    }

    private Path inject(String name, String text) throws IOException {
        return Files.writeString(dir.resolve("gpu0").resolve(name), text);
    }

    private Device open(int index) throws DriverException {
        return Simulator.load("4xV100", dir).open(index);
    }

    private List<Gpu> inventory(String profile) throws DriverException {
        Simulator simulator = Simulator.load(profile, dir);
        List<Gpu> gpus = new ArrayList<>();
        for (int index = 0; index < simulator.count(); index++) {
            gpus.add(simulator.open(index).gpu());
        }
        return gpus;
    }
}
