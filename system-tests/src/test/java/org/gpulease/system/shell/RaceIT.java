package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.Test;

/** Many callers at once, and the order in which they are served. */
class RaceIT {
    /** The programs never show in NVML, so only the leases keep them apart. */
    @Test
    void thirtyTwoScriptsShareEightGpus() {
        try (TestNode node = Apps.on(new TestNode(8))) {
            node.gpus().setMode(3, "exclusive_process");
            List<String> modesBefore = node.gpus().modes();
            node.start();
            Scratch.script(
                    node.dir().resolve("task"),
                    "#!/bin/bash\nexport CUDA_VISIBLE_DEVICES=$(gpu-free)\n./app $1 wait\nexit\n");

            Running all =
                    node.bash("for i in {1..32}; do ./task $i & done; wait").start();
            assertThat(all.awaitLines(8))
                    .extracting(line -> line.split(" ", -1)[1])
                    .doesNotHaveDuplicates();
            Eventually.holds(
                    () -> assertThat((List<?>) node.status().get("waiting")).hasSize(24));
            assertThat(node.gpus().modes()).containsOnly("exclusive_process");
            for (int ended = 0; ended < 32; ended++) {
                Apps.stop(node, all.awaitLines(ended + 1).get(ended).split(" ", -1)[0]);
            }

            assertThat(all.finish().lines()).hasSize(32).allMatch(line -> line.matches("\\d+ [0-7]"));
            assertThat(node.states()).containsOnly("free");
            assertThat(node.gpus().modes()).isEqualTo(modesBefore);
        }
    }

    @Test
    void fourLaunchesOnFourIdleGpusGetOneEach() {
        try (TestNode node = new TestNode(4).start()) {
            Running all = node.bash(
                            "for i in 1 2 3 4; do gpulease run -- sh -c 'echo $CUDA_VISIBLE_DEVICES; exec sleep 600' & done; wait")
                    .start();
            assertThat(all.awaitLines(4)).containsExactlyInAnyOrder("0", "1", "2", "3");
        }
    }

    @Test
    void aSmallRequestDoesNotOvertakeALargeOne() {
        try (TestNode node = new TestNode(2).start()) {
            Running holder = node.hold("");
            Running large = node.bash("gpu-free -n 2; read -r").start().awaitErr("waiting for 2 GPUs");
            Running small = node.bash("gpu-free").start().awaitErr("1 ahead in the queue");
            assertThat(node.states()).containsExactly("leased", "free");

            holder.finish();
            assertThat(large.awaitLines(1)).containsExactly("0,1");
            assertThat(small.out()).isEmpty();
            large.finish();
            assertThat(small.succeed()).isEqualTo("0");
            assertThat(small.err().lines()).hasSize(1);
        }
    }

    @Test
    void aWaiterThatIsKilledLeavesTheQueue() {
        try (TestNode node = new TestNode(2).start()) {
            node.hold("");
            Running large = node.user("gpu-free", "-n", "2").start().awaitErr("waiting");
            Running small = node.bash("gpu-free").start().awaitErr("waiting");
            large.kill();
            assertThat(small.succeed()).isEqualTo("1");
        }
    }

    @Test
    void theNewestWaiterOfADeadlockIsRefused() {
        try (TestNode node = new TestNode(2).start()) {
            String script = "A=$(gpu-free); echo $A; read -r; B=$(gpu-free)";
            Running older = node.bash(script).start();
            older.awaitLines(1);
            Running newer = node.bash(script).start();
            newer.awaitLines(1);
            older.type("").awaitErr("waiting");

            Result refused = newer.type("").finish();
            assertThat(refused.status()).isEqualTo(75);
            assertThat(refused.err()).contains("deadlock");
            assertThat(older.finish().status()).isZero();
        }
    }
}
