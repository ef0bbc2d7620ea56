package org.gpulease.system.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.StandIn.uuid;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.StandIn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real jobs on real HTCondor, with stand-in GPUs. docs/htcondor.md tells how to run it. */
@EnabledIfEnvironmentVariable(named = "HTCONDOR_ROOT", matches = ".+")
class RealCondorIT {
    private static final String GPU = "request_gpus = 1";
    private static final String EXCLUSIVE = "exclusive_process";
    private static final String SLOTS =
            "gpuleased generate htcondor-slots --cpus 16 --cpus-per-gpu 1 --cpus-per-slot 4 %s"
                    + " >/etc/condor/config.d/50-slots.conf";
    private static final List<StandIn.Card> MIXED = List.of(
            new StandIn.Card("GeForce GTX 1080", 2, 8192, "6.1"),
            new StandIn.Card("GeForce GTX 1080 Ti", 3, 11_264, "6.1"),
            new StandIn.Card("GeForce GTX 1080", 0, 8192, "6.1"),
            new StandIn.Card("Tesla V100-PCIE-16GB", 1, 16_384, "7.0"));

    @Test
    void fourGpuSlotsAndThreeCpuSlotsAreAllBusyAtOnce() {
        try (var pool = new Pool(StandIn.v100s(4), SLOTS.formatted(""))) {
            Eventually.holds(() -> assertThat(pool.slots("true", "Cpus GPUs Memory"))
                    .containsExactly(
                            "1 1 1000", "1 1 1000", "1 1 1000", "1 1 1000", "4 0 4000", "4 0 4000", "4 0 4000"));
            List.of("c0", "c1", "c2").forEach(name -> pool.submit(name, "request_cpus = 4"));
            List.of("c0", "c1", "c2")
                    .forEach(name -> assertThat(pool.seenBy(name)).containsEntry("visible", "-1"));
            pool.submit("small", "priority = 9");
            List<String> names = List.of("g0", "g1", "g2", "g3");
            names.forEach(name -> pool.submit(name, GPU));
            assertThat(names.stream()
                            .map(pool::seenBy)
                            .map(seen -> seen.get("visible") + " " + seen.get("gpufile") + " " + seen.get("free")))
                    .containsExactlyInAnyOrderElementsOf(IntStream.range(0, 4)
                            .mapToObj(index -> uuid(index) + " n1-gpu" + index + " " + index)
                            .toList());
            assertThat(pool.gpus().modes()).containsOnly(EXCLUSIVE);
            Eventually.holds(
                    () -> assertThat(pool.slots("Activity == \"Busy\"", "Name")).hasSize(7));
            assertThat(pool.hasStarted("small")).as("a CPU job in a GPU slot").isFalse();
            assertThat(pool.root("gpuleased doctor"))
                    .contains("condor_startd offers GPUs", "the starter runs gpulease's");
            Result nodes = pool.inside("gpulease", "nodes").run();
            assertThat(nodes.out()).as(nodes.err()).contains("n1", "V100");
            assertThat(nodes.out() + nodes.err()).doesNotContain("no batch system");
            names.forEach(pool::finish);
            pool.awaitClean();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "--partitionable"})
    void aRequirementMatchesOnlyTheRightCards(String layout) {
        try (var pool = new Pool(MIXED, SLOTS.formatted(layout))) {
            String large = "requirements = CUDAGlobalMemoryMb > 10000";
            pool.submit("a", GPU, large);
            pool.submit("b", GPU, large);
            assertThat(List.of(pool.seenBy("a").get("visible"), pool.seenBy("b").get("visible")))
                    .containsExactlyInAnyOrder(uuid(1), uuid(3));
            pool.submit("third", GPU, large, "priority = 9");
            pool.submit(
                    "named", GPU, "requirements = CUDADeviceName == \"GeForce GTX 1080\" && CUDADriverVersion >= 12");
            pool.submit("nested", GPU, "require_gpus = GlobalMemoryMb < 10000 && Capability >= 6.1");
            assertThat(List.of(
                            pool.seenBy("named").get("visible"),
                            pool.seenBy("nested").get("visible")))
                    .containsExactlyInAnyOrder(uuid(0), uuid(2));
            assertThat(pool.hasStarted("third")).isFalse();
            pool.finish("a");
            assertThat(pool.seenBy("third").get("visible"))
                    .isEqualTo(pool.seenBy("a").get("visible"));
        }
    }

    @Test
    void killingTheStarterLeaksNothing() {
        try (var pool = new Pool(StandIn.v100s(2), "")) {
            pool.submit(
                    "a",
                    "request_gpus = 2",
                    "periodic_remove = NumShadowStarts > 1 || (NumJobStarts > 0 && JobStatus == 1)",
                    "requirements = NumJobStarts == 0");
            Map<String, String> seen = pool.seenBy("a");
            assertThat(pool.gpus().modes()).containsOnly(EXCLUSIVE);
            pool.root("kill -9 " + seen.get("starter"));
            pool.awaitClean();
            assertThat(pool.inside("test", "-e", "/proc/" + seen.get("pid"))
                            .run()
                            .status())
                    .isNotZero();

            pool.submit("b", "request_gpus = 2", "+GpuComputeMode = \"default\"");
            assertThat(pool.seenBy("b")).containsEntry("gpufile", "n1-gpu0,n1-gpu1");
            assertThat(pool.gpus().modes()).containsOnly("default");
            pool.root("condor_rm -all");
            pool.awaitClean();
        }
    }

    @Test
    void withTheDaemonDownNoJobIsHeld() {
        try (var pool = new Pool(StandIn.v100s(2), "")) {
            pool.submit("before", GPU);
            pool.seenBy("before");
            pool.killDaemon();
            pool.submit("gpu", GPU);
            pool.submit("cpu");
            assertThat(pool.seenBy("gpu")).containsEntry("visible", uuid(1));
            List.of("before", "cpu").forEach(pool::finish);
            pool.startDaemon();
            Eventually.holds(() -> assertThat(pool.root("cat /run/gpulease/jobs/2.*.gpus || :; ls /run/gpulease/leases")
                            .lines())
                    .satisfiesExactly(
                            line -> assertThat(line).isEqualTo("n1-gpu1"),
                            lease -> assertThat(lease).contains("+job+2.0.slot1_")));
            assertThat(pool.root("gpulease status")).contains("alice");
            pool.finish("gpu");
            assertThat(pool.log("gpu")).contains("the GPUs are not leased").doesNotContain("held");
            pool.awaitClean();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "--partitionable"})
    void aDrainedOrFailedGpuIsOfflineAlsoAfterTheStartdRestarts(String layout) {
        try (var pool = new Pool(StandIn.v100s(3), SLOTS.formatted(layout))) {
            pool.root("gpulease drain 0");
            pool.gpus().setFault(1, "15");
            awaitOffline(pool, uuid(0), uuid(1));
            String startd = pool.root("condor_status -af DaemonStartTime | head -1");
            pool.root("condor_restart -fast -startd");
            Eventually.holds(() -> assertThat(pool.slots("true", "DaemonStartTime"))
                    .isNotEmpty()
                    .doesNotContain(startd));
            awaitOffline(pool, uuid(0), uuid(1));

            pool.submit("a", GPU);
            assertThat(pool.seenBy("a")).containsEntry("visible", uuid(2));
            pool.submit("b", GPU);
            pool.submit("cpu");
            pool.seenBy("cpu");
            assertThat(pool.log("b")).doesNotContain("gpulease");
            assertThat(pool.hasStarted("b")).isFalse();
            pool.root("gpulease resume 0");
            assertThat(pool.seenBy("b")).containsEntry("visible", uuid(0));
        }
    }

    private static void awaitOffline(Pool pool, String... uuids) {
        Eventually.holds(() -> assertThat(pool.slots("true", "OfflineGPUs"))
                .isNotEmpty()
                .allSatisfy(ids -> assertThat(ids).contains(uuids)));
    }

    @Test
    void theSitesHooksRunBeforeAndAfterUndo() {
        try (var pool = new Pool(StandIn.v100s(2), """
                printf '#!/bin/sh\\nSITE_WRAPPER=ran exec "$@"\\n' >/opt/wrapper
                printf '#!/bin/sh\\necho "$(grep ^JobBatchName) ${1-prepare}" >>%s/hooks\\n' "$PWD" >/opt/hook
                chmod 755 /opt/wrapper /opt/hook
                printf '%s\\n' 'USER_JOB_WRAPPER = /opt/wrapper' 'SITE_HOOK_PREPARE_JOB = /opt/hook' \\
                  'SITE_HOOK_JOB_EXIT = /opt/hook' >/etc/condor/condor_config.local
                """)) {
            pool.submit("a", GPU, "+HookKeyword = \"SITE\"");
            assertThat(pool.seenBy("a")).containsEntry("site", "ran").containsKey("gpufile");
            pool.submit("unknown", GPU, "+HookKeyword = \"NOSUCH\"");
            assertThat(pool.seenBy("unknown")).containsEntry("site", "ran").containsKey("gpufile");
            pool.finish("unknown");
            pool.submit("typo", GPU, "+GpuComputeMode = \"exclusiv\"");
            Eventually.holds(() ->
                    assertThat(pool.root("condor_q -all -af HoldReason")).contains("GpuComputeMode is 'exclusiv'"));

            pool.root("gpuleased setup --undo");
            assertThat(pool.gpus().modes()).containsOnly("default");
            pool.submit("b", GPU, "+HookKeyword = \"SITE\"");
            assertThat(pool.seenBy("b")).containsEntry("site", "ran").doesNotContainKey("gpufile");
            pool.finish("a");
            pool.finish("b");
            Eventually.holds(() -> assertThat(pool.root("sed 's/.*= //' hooks").lines())
                    .containsExactlyInAnyOrder("\"a\" prepare", "\"b\" prepare", "\"a\" exit", "\"b\" exit"));
            Eventually.holds(() -> assertThat(pool.root(
                            "gpuleased setup --undo >&2; ls /etc/condor/config.d /etc/gpulease/* 2>/dev/null || :"))
                    .doesNotContain("gpulease"));
        }
    }

    @Test
    void theSitesLaterInventoryIsNoticedAndTakesOverAtTheNextSetup() {
        try (var pool = new Pool(StandIn.v100s(2), "")) {
            pool.root("echo MACHINE_RESOURCE_INVENTORY_GPUs = /bin/false >/etc/condor/config.d/20-site.conf");
            String startd = pool.root("condor_status -af DaemonStartTime | head -1");
            pool.root("condor_restart -fast -startd");
            Eventually.holds(() -> assertThat(pool.slots("TotalGPUs == 2", "DaemonStartTime"))
                    .isNotEmpty()
                    .doesNotContain(startd));
            assertThat(pool.inside("gpuleased", "doctor").run().out()).contains("older than your hook keyword or inv");

            pool.root("gpuleased setup");

            assertThat(pool.root("condor_config_val -subsystem STARTD MACHINE_RESOURCE_INVENTORY_GPUs"))
                    .isEqualTo("/bin/false");
        }
    }

    @Test
    void aJobThatMeetsAnothersProcessGoesBackToIdleAndGetsTheOtherGpu() {
        try (var pool = new Pool(StandIn.v100s(2), "")) {
            // The startd must not hear of it before the job is matched.
            pool.root("sed -i /ifexist/d /etc/gpulease/htcondor/config");
            pool.gpus().addProcess(0, 1);
            pool.submit("a", GPU);
            Eventually.holds(() -> assertThat(pool.log("a")).contains("gpulease: cannot have GPU 0"));
            assertThat(pool.log("a")).doesNotContain("held");
            pool.root("gpuleased setup");
            assertThat(pool.seenBy("a")).containsEntry("visible", uuid(1));
        }
    }
}
