package org.gpulease.node.gpu;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.gpulease.lease.Activity;
import org.gpulease.lease.Capability;
import org.gpulease.lease.Gpu;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.StandIn.Card;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The JNA binding against the C stand-in. It is in the binding's package so that it can supply the PCI bus. */
class NvmlBindingIT {
    private static final Path CLASSES = Tree.SHARED.resolve("probe");

    private final Path dir = Scratch.create();
    private final StandIn gpus = new StandIn(
            dir.resolve("gpus"),
            List.of(new Card("GeForce GTX 1080 Ti", 4, 11_264, "6.1"), new Card("NVIDIA H200", 0, 143_771, "9.0")));
    private final List<Running> started = new ArrayList<>();
    private Running probe;
    private int asked;

    @BeforeAll
    static void copyTheProbeToWhereAnyUserCanReadIt() {
        Launch.of("cp", "-a", Tree.SOURCE.resolve("system-tests/target/test-classes"), CLASSES)
                .succeed();
        Launch.of("chmod", "-R", "a+rX", CLASSES).succeed();
    }

    @AfterEach
    void cleanUp() {
        started.forEach(Running::close);
        Scratch.delete(dir);
    }

    static Stream<String> forms() {
        return Stream.of("OLD_DRIVER", "DRIVER_535", "NEW_DRIVER", "V3_ONLY");
    }

    @ParameterizedTest
    @MethodSource("forms")
    void everyDriverGivesInventoryProcessesAndModes(String form) {
        boolean old = form.equals("OLD_DRIVER");
        startProbe(launch -> launch.env(gpus.form(form).environment()));
        assertThat(ask("count")).isEqualTo("2");
        assertThat(ask("gpu 0"))
                .isEqualTo(new Gpu(
                                0,
                                StandIn.uuid(0),
                                4,
                                "GeForce GTX 1080 Ti",
                                11_264L << 20,
                                old ? Capability.UNKNOWN : new Capability(6, 1))
                        .toString());
        assertThat(ask("gpu 1")).contains(StandIn.uuid(1), "minor=0", "memoryBytes=" + (143_771L << 20));

        List<Long> pids = sleepers(4);
        gpus.addProcess(1, pids.get(0));
        gpus.addProcess(1, pids.get(1));
        gpus.addMpsClient(1, pids.get(1));
        gpus.addMpsClient(1, pids.get(2));
        gpus.addGraphicsProcess(0, pids.get(3));
        assertThat(ask("processes 0")).isEqualTo("[]");
        assertThat(ask("processes 1")).isEqualTo(pids.subList(0, old ? 2 : 3).toString());

        for (String mode : List.of("exclusive_process", "prohibited", "default")) {
            assertThat(ask("set 1 " + mode)).isEqualTo("true");
            assertThat(gpus.modes()).containsExactly("default", mode);
            assertThat(ask("mode 1")).isEqualTo(mode);
        }
        gpus.setMode(0, "exclusive_thread");
        assertThat(ask("mode 0")).isEqualTo("exclusive_process");

        List<Long> many = sleepers(150);
        Scratch.write(
                gpus.file(0, "processes"), many.stream().map(pid -> pid + "\n").collect(joining()));
        assertThat(ask("processes 0")).isEqualTo(many.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"OLD_DRIVER", "NEW_DRIVER"})
    void activityHasWhatTheGpuReportsAndFailsNoGpu(String form) {
        boolean old = form.equals("OLD_DRIVER");
        gpus.setFigure(0, "utilisation", 87);
        gpus.setFigure(0, "used-mib", 9000);
        gpus.setFigure(0, "watts", 250);
        gpus.setFigure(0, "joules", 5_000_000_000L);
        gpus.setFigure(1, "utilisation", -1);
        startProbe(launch -> launch.env(gpus.form(form).environment()));
        assertThat(ask("count")).isEqualTo("2");
        assertThat(ask("activity 0"))
                .isEqualTo(new Activity(
                                OptionalInt.of(87),
                                OptionalLong.of((old ? 9001L : 9000L) << 20),
                                OptionalLong.of(250_000),
                                old ? OptionalLong.empty() : OptionalLong.of(5_000_000_000_000L))
                        .toString());
        assertThat(ask("activity 1")).contains("utilisation=OptionalInt.empty", "milliwatts=OptionalLong.empty");
        gpus.setFault(0, "999");
        assertThat(ask("activity 0")).isEqualTo(Activity.UNKNOWN.toString());
    }

    @Test
    void memoryThatTheKernelKeepsIsNobodysUse() {
        gpus.setFigure(0, "used-mib", 9000);
        gpus.setFigure(1, "used-mib", 9000);
        gpus.setFigure(1, "numa-node", 4);
        startOnStandIn();
        assertThat(ask("unlisted 0")).isEqualTo(Long.toString(9000L << 20));
        assertThat(ask("unlisted 1")).isEqualTo("0");
    }

    @Test
    void graceHopperIsKnownOnADriverThatCannotSayWhatIsANumaNode() {
        var grace = new StandIn(
                dir.resolve("grace"),
                List.of(new Card("NVIDIA H100 PCIe", 0, 81_559, "9.0"), new Card("GH200 480GB", 1, 97_871, "9.0")));
        grace.setFigure(0, "used-mib", 9000);
        grace.setFigure(1, "used-mib", 9000);
        startProbe(launch -> launch.env(grace.form("DRIVER_535").environment()));
        assertThat(ask("count")).isEqualTo("2");
        assertThat(ask("unlisted 0")).isEqualTo(Long.toString(9000L << 20));
        assertThat(ask("unlisted 1")).isEqualTo("0");
    }

    @ParameterizedTest
    @MethodSource("forms")
    void aRecoveryActionIsADefectOnlyWhereTheDriverHasThatField(String form) {
        startProbe(launch -> launch.env(gpus.form(form).environment()));
        assertThat(ask("count")).isEqualTo("2");
        assertThat(ask("defect 0")).isEmpty();
        List<String> actions = List.of("a reset", "a reboot", "peer-to-peer", "a reset", "action 5");
        for (int action = 1; action <= actions.size(); action++) {
            gpus.setFigure(0, "recovery", action);
            if (form.equals("NEW_DRIVER")) {
                assertThat(ask("defect 0")).contains(actions.get(action - 1));
            } else {
                assertThat(ask("defect 0")).isEmpty();
            }
        }
    }

    @Test
    void anXidIsChargedToTheGpuThatItsEventNames() {
        startOnStandIn();
        assertThat(ask("xids 1")).isEqualTo("[]");
        gpus.setFigure(0, "xid-of", 1);
        gpus.setFigure(0, "xids", 79);
        assertThat(ask("xids 0")).isEqualTo("[]");
        assertThat(ask("xids 1")).isEqualTo("[79]");
        assertThat(ask("xids 1")).isEqualTo("[]");
    }

    @Test
    void aLibraryIsReplacedByAnotherVersionButNotByItsOwn() {
        Path libraries = dir.resolve("lib");
        install(libraries);
        Consumer<String> change = script ->
                Launch.of("sh", "-ec", script, Nvml.FILE).in(libraries).succeed();
        change.accept("mv $0 v580; ln -s v580 $0");
        startProbe(launch -> launch.env(gpus.environment()).env("LD_LIBRARY_PATH", libraries));
        assertThat(ask("count")).isEqualTo("2");
        change.accept("cp v580 new; mv new v580");
        assertThat(ask("replaced")).isEqualTo("false");
        change.accept("cp v580 v590; ln -sf v590 $0");
        assertThat(ask("replaced")).isEqualTo("true");
        change.accept("rm $0");
        assertThat(ask("replaced")).isEqualTo("true");
        change.accept("ln -s v580 $0");
        assertThat(ask("replaced")).isEqualTo("false");
    }

    @Test
    void everyEventSetIsFreedAndNoneIsMadeTwice() {
        gpus.logCalls();
        gpus.setFigure(1, "no-events", 1);
        startOnStandIn();
        for (String call : List.of("open 0", "open 0", "open 1", "unload")) {
            assertThat(ask(call)).doesNotStartWith("failed");
        }
        assertThat(gpus.calls())
                .filteredOn(call -> call.startsWith("nvmlEventSet"))
                .containsExactly("nvmlEventSetCreate", "nvmlEventSetCreate", "nvmlEventSetFree", "nvmlEventSetFree");
    }

    @Test
    void deadProcessesAndZombiesAreNotListed() {
        Running parent = start(Launch.of("sh", "-c", "sleep 600 & echo $!; exec sleep 600"));
        long child = Long.parseLong(parent.awaitLines(1).get(0));
        gpus.addProcess(0, parent.pid());
        gpus.addProcess(0, child);
        startOnStandIn();
        assertThat(ask("processes 0")).isEqualTo(List.of(parent.pid(), child).toString());
        ProcessHandle.of(child).orElseThrow().destroyForcibly();
        Eventually.holds(() -> assertThat(ask("processes 0")).isEqualTo("[" + parent.pid() + "]"));
        parent.kill();
        assertThat(ask("processes 0")).isEqualTo("[]");
    }

    @Test
    void anOrdinaryUserReadsButCannotSetModes() {
        assumeTrue(Launch.ROOT, "needs a second user");
        startProbe(launch -> launch.env(gpus.environment()).as(Launch.USER));
        assertThat(ask("count")).isEqualTo("2");
        assertThat(ask("set 0 exclusive_process")).isEqualTo("false");
        assertThat(ask("mode 0")).isEqualTo("default");
        Launch.of("chown", Launch.USER, gpus.dir()).succeed();
        assertThat(ask("set 0 exclusive_process")).isEqualTo("true");
    }

    @Test
    void aBrokenDriverIsExplainedAndCanBeMended() {
        startProbe(launch -> launch.env(gpus.environment()));
        gpus.setDriverFault("9");
        assertThat(ask("count")).startsWith("failed").contains("not loaded", "modprobe nvidia");
        gpus.setDriverFault("18");
        assertThat(ask("count")).startsWith("failed").contains("mismatch", "reboot");
        gpus.setDriverFault("4242");
        assertThat(ask("count")).startsWith("failed").contains("4242", "dmesg");
        gpus.setDriverFault("");
        assertThat(ask("count")).isEqualTo("2");
    }

    @Test
    void aFaultyGpuIsNeverIdleAndLeavesTheOthersAlone() {
        gpus.setFault(0, "4");
        startOnStandIn();
        assertThat(ask("gpu 0")).contains("cannot open GPU 0", "permission");
        gpus.setFault(0, "");
        assertThat(ask("processes 0")).isEqualTo("[]");
        gpus.setFault(0, "15");
        for (String call : List.of("processes 0", "mode 0", "set 0 default")) {
            assertThat(ask(call)).startsWith("failed").contains("GPU 0", "fallen off the bus", "reboot");
        }
        assertThat(ask("processes 1")).isEqualTo("[]");
        gpus.setFault(0, "3");
        assertThat(ask("processes 0")).startsWith("failed").contains("does not support");
        assertThat(ask("set 0 exclusive_process")).isEqualTo("false");
    }

    @Test
    void countingAgainDoesNotStartTheDriverAgain() {
        startOnStandIn();
        assertThat(ask("count")).isEqualTo("2");
        assertThat(ask("mode 0")).isEqualTo("default");
        ask("shut-down");
        assertThat(ask("mode 0")).startsWith("failed").contains("no longer started");
    }

    @Test
    void aMissingLibraryIsAFaultOnlyOnANodeWithAGpuAndIsFoundOnceInstalled() {
        assumeTrue(!Launch.of("ldconfig", "-p").succeed().contains(Nvml.FILE), "this machine has a real " + Nvml.FILE);
        plugIn("0000:00:01.0", "0x1a03", "0x030000");
        plugIn("0000:00:02.0", "0x10de", "0x068000");
        Path libraries = dir.resolve("lib");
        startProbe(launch -> installedIn(libraries, launch));
        assertThat(ask("count")).isEqualTo("0");
        plugIn("0000:07:00.0", "0x10de", "0x030200");
        assertThat(ask("count")).startsWith("failed").contains("libnvidia-ml.so.1 is missing", "install");
        install(libraries);
        assertThat(ask("count")).isEqualTo("2");
    }

    @Test
    void aCpuNodeThatBootsTheGpuNodesImageIsHealthy() {
        Path libraries = dir.resolve("lib");
        install(libraries);
        gpus.setDriverFault("9");
        startProbe(launch -> installedIn(libraries, launch));
        assertThat(ask("count")).isEqualTo("0");
        plugIn("0000:07:00.0", "0x10de", "0x030000");
        assertThat(ask("count")).startsWith("failed").contains("not loaded");
    }

    @ParameterizedTest
    @MethodSource("forms")
    void theStandInAgreesWithNvidiasHeader(String form) {
        String include = System.getenv().getOrDefault("NVML_INCLUDE", "");
        assumeTrue(!include.isEmpty(), "NVML_INCLUDE names no directory with nvml.h");
        Result compiled = Launch.of(
                        "gcc",
                        "-fsyntax-only",
                        "-Wall",
                        "-Wmissing-prototypes",
                        "-Werror",
                        "-D" + form,
                        "-DNVML_NO_UNVERSIONED_FUNC_DEFS",
                        "-include",
                        Path.of(include, "nvml.h"),
                        Tree.fixture("nvml/stand-in.c"))
                .run();
        assertThat(compiled.status()).as(compiled.err()).isZero();
    }

    private void install(Path libraries) {
        Launch.of("cp", "-a", gpus.environment().get("LD_LIBRARY_PATH"), libraries)
                .succeed();
    }

    /** As if the directory were one of the system's: found without LD_LIBRARY_PATH. */
    private Launch installedIn(Path libraries, Launch launch) {
        return launch.env(gpus.environment())
                .unset("LD_LIBRARY_PATH")
                .env("JAVA_TOOL_OPTIONS", "-Djna.library.path=" + libraries);
    }

    private void plugIn(String address, String vendor, String deviceClass) {
        Scratch.write(dir.resolve("pci/" + address + "/vendor"), vendor + "\n");
        Scratch.write(dir.resolve("pci/" + address + "/class"), deviceClass + "\n");
    }

    private List<Long> sleepers(int count) {
        return start(Launch.of("sh", "-c", "for i in $(seq " + count + "); do sleep 600 & echo $!; done; wait"))
                .awaitLines(count)
                .stream()
                .map(Long::valueOf)
                .toList();
    }

    private void startOnStandIn() {
        startProbe(launch -> launch.env(gpus.environment()));
        assertThat(ask("count")).isEqualTo("2");
    }

    private void startProbe(UnaryOperator<Launch> adjust) {
        probe = start(adjust.apply(Launch.of(
                Path.of(System.getProperty("java.home"), "bin/java"),
                "-XX:TieredStopAtLevel=1",
                "-Djna.tmpdir=" + dir,
                "-cp",
                CLASSES + ":" + Tree.HOME.resolve("lib/*"),
                NvmlProbe.class.getName(),
                dir.resolve("pci"))));
    }

    private Running start(Launch launch) {
        Running running = launch.start();
        started.add(running);
        return running;
    }

    private String ask(String call) {
        asked++;
        return probe.type(call).awaitLines(asked).get(asked - 1);
    }
}
