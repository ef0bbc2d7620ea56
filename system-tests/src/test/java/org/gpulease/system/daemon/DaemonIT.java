package org.gpulease.system.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.stream.IntStream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Starting the daemon, its settings, and what it makes of the GPUs that it finds. */
class DaemonIT {
    final TestNode node = new TestNode(2);

    @AfterEach
    void stopNode() {
        node.close();
    }

    @Test
    void aSecondDaemonNamesTheFirst() {
        node.start();
        Result second = node.admin("gpuleased", "--config", "/dev/null", "--run-dir", node.runDir())
                .run();
        assertThat(second.status()).isEqualTo(1);
        assertThat(second.err()).contains("pid " + node.daemon().pid());
        assertThat(node.bash("gpu-free").succeed()).isEqualTo("0");
    }

    @Test
    void itStopsCleanlyWhileCallsAreAnswered() {
        for (int round = 0; round < 2; round++) {
            Running callers = node.start()
                    .bash(
                            "while gpulease run -- gpulease status >/dev/null; do echo; done & while gpu-free; do :; done")
                    .start();
            callers.awaitLines(6);
            node.daemon().signal("TERM");
            Result stopped = node.daemon().finish();
            assertThat(stopped.status()).isEqualTo(143);
            assertThat(stopped.err()).doesNotContain("ERROR", "Exception", "has failed");
            callers.close();
        }
    }

    @Test
    void anUnknownKeyNamesItsLineAndTheNearestKey() {
        Path file = Scratch.write(node.dir().resolve("conf"), "# site\r\n\r\ncompute_mode = leave\r\n");
        Result result = node.admin("gpuleased", "--config", file).run();
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err())
                .isEqualTo(
                        "gpuleased: " + file + ", line 3: unknown key 'compute_mode'; did you mean 'compute-mode'?\n");
    }

    @Test
    void computeModeLeaveNeverTouchesModes() {
        node.flags("--compute-mode", "leave").start().hold("--mode exclusive_process");
        assertThat(node.gpus().modes()).containsOnly("default");
        assertThat(node.bash("gpulease mode exclusive_process --gpu 0").run().err())
                .contains("may not set modes");
    }

    @Test
    void leasesOfSeveralGpusCanHaveAnotherMode() {
        Running both = node.flags("--multi-gpu-compute-mode", "default").start().hold("-n 2");
        assertThat(node.gpus().modes()).containsOnly("default");
        both.finish();
        node.hold("");
        assertThat(node.gpus().modes()).containsExactly("exclusive_process", "default");
    }

    @Test
    void aModeThatTheDriverResetsIsSetAgain() {
        node.start().hold("");
        node.gpus().setMode(0, "default");
        Eventually.holds(() -> assertThat(node.gpus().modes()).containsExactly("exclusive_process", "default"));
    }

    @Test
    void asAnOrdinaryUserItLeasesAndSaysOnceThatItCannotSetModes() {
        assumeTrue(Launch.ROOT);
        node.start(launch -> launch.as(Launch.USER));
        node.hold("");
        node.hold("");
        assertThat(node.states()).containsOnly("leased");
        assertThat(node.gpus().modes()).containsOnly("default");
        assertThat(node.daemon().err()).containsOnlyOnce("cannot set compute modes");
    }

    @Test
    void aDesktopDoesNotMakeGpusBusy() {
        try (TestNode desktop = new TestNode(8)) {
            Running xorg = desktop.admin("cat").start();
            IntStream.range(0, 8)
                    .forEach(index -> Scratch.write(desktop.gpus().file(index, "graphics"), xorg.pid() + "\n"));
            assertThat(desktop.start().states()).hasSize(8).containsOnly("free");
            assertThat(desktop.bash("gpu-free -n 8").succeed()).isEqualTo("0,1,2,3,4,5,6,7");
        }
    }

    @Test
    void aProcessThatAppearedSinceTheLastReadingIsSeenBeforeTheGrant() {
        node.start().awaitStates("free", "free");
        node.gpus().addProcess(0, node.admin("cat").start().pid());
        assertThat(node.bash("gpu-free").succeed()).isEqualTo("1");
    }

    @Test
    void aHungGpuIsPassedOverUntilItAnswers() {
        node.start().awaitStates("free", "free");
        node.gpus().setFault(0, "hang");
        assertThat(node.bash("gpu-free").succeed()).isEqualTo(StandIn.uuid(1));
        assertThat(node.states()).containsExactly("failed", "free");
        node.gpus().setFault(0, "");
        node.awaitClean();
    }

    @Test
    void statusShowsHoldersWaitersAndSimulation() {
        Running holder = node.flags("--simulate", "4xV100").start().hold("-n 3");
        Running waiter = node.bash("gpu-free -n 2").start().awaitErr("waiting");
        assertThat(node.admin("gpulease", "status").run().lines())
                .hasSize(10)
                .startsWith("n1: 4 GPUs, simulated (4xV100)")
                .anyMatch(line -> line.endsWith(Launch.USER + " bash (pid " + waiter.pid() + ") only 1 available"))
                .filteredOn(line -> line.endsWith(Launch.USER + " bash (pid " + holder.pid() + ")"))
                .hasSize(3);
        assertThat(node.status()).containsEntry("simulated", true);
        assertThat(node.column("index")).containsExactly("0", "1", "2", "3");
        assertThat(node.column("computeMode"))
                .containsExactly("exclusive_process", "exclusive_process", "exclusive_process", "default");
    }

    @Test
    void aFullDiskRefusesGrantsAndStopsNoRelease() {
        try (var network = new Network("n1");
                var small = new TestNode(network.host("n1"), StandIn.v100s(2))) {
            small.admin("sh", "-c", "mkdir run && mount -t tmpfs -o size=256k,mode=755 small run")
                    .succeed();
            Running holder = small.start().hold("");
            small.admin("sh", "-c", "cat /dev/zero >run/filler").run();

            Result refused = small.bash("gpu-free").run();
            assertThat(refused.out()).isEqualTo("-1\n");
            assertThat(refused.err()).contains("No space left", "make room");
            holder.finish();
            small.awaitStates("free", "free");
            assertThat(small.gpus().modes()).containsOnly("default");
        }
    }

    /** A relay that waits through an upgrade is the earlier release's, and must not run its command on every GPU. */
    @Test
    void theRecordsOfAGrantAreThoseThatEveryReleaseKnows() {
        node.start();
        String call =
                "{ printf '%%s\\0' gpulease/1 %s; sleep 60; } | socat -t 0 - UNIX-CONNECT:run/gpuleased.sock | stdbuf -o0 tr '\\0' '\\n'";
        Running run = node.bash(call.formatted("7 1 '' 0 gpulease 1 run --")).start();
        assertThat(run.awaitLines(8))
                .containsSubsequence(
                        "hello", "export CUDA_DEVICE_ORDER=PCI_BUS_ID", "export CUDA_VISIBLE_DEVICES=0", "exec 2");
        Running free =
                node.bash(call.formatted("7 2 '' 0 gpu-free 0 --format index")).start();
        Eventually.holds(() -> assertThat(free.out().lines()).containsSubsequence("out 1", "exit 0"));
    }

    @Test
    void requestsPastALimitAndJunkAreRefused() {
        node.start();
        Result many = node.bash("gpulease run echo {1..5000}").run();
        assertThat(many.status()).isEqualTo(2);
        assertThat(many.err()).contains("more than 256 arguments");
        String socket = " | socat -t 1 - UNIX-CONNECT:run/gpuleased.sock,shut-none | tr '\\0' '\\n'";
        assertThat(node.bash("echo 'GET /index.html HTTP/1.1'" + socket).succeed())
                .contains("not a gpulease/1 request", "exit 2");
        assertThat(node.bash("{ printf '%s\\0' gpulease/1 9; yes | head -c 5000000; }" + socket)
                        .succeed())
                .contains("larger than 4 MiB");
        assertThat(node.bash("gpu-free").succeed()).isEqualTo("0");
    }
}
