package org.gpulease.system.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Shared leases, and the limits that a site can set. */
class SharedMachineIT {
    final TestNode node = new TestNode(2);

    @AfterEach
    void stopNode() {
        node.close();
    }

    @Test
    void sharedLeasesSpreadAndNeverMixWithExclusiveOnes() {
        node.gpus().setMode(0, "exclusive_process");
        node.start();
        List<Running> sharers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            sharers.add(node.hold("--shared"));
            node.gpus().addProcess(i % 2, sharers.get(i).pid());
        }
        assertThat(sharers).extracting(Running::out).containsExactly("0\n", "1\n", "0\n");
        assertThat(node.gpus().modes()).containsOnly("default");
        assertThat(node.bash("gpu-free --no-wait").run().err()).contains("shared by");
        assertThat(node.bash("gpulease mode exclusive_process --gpu 0").run().status())
                .isEqualTo(77);

        node.daemon().kill();
        node.start();
        sharers.get(1).finish();
        assertThat(node.hold("").out()).isEqualTo("1\n");
        assertThat(node.bash("gpu-free --shared --no-wait").succeed()).isEqualTo("0");
        sharers.forEach(Running::finish);
        node.awaitStates("free", "leased");
        assertThat(node.gpus().modes()).containsOnly("exclusive_process");
    }

    @Test
    void groupsAndTheMostGpusAUser() {
        assumeTrue(Launch.ROOT);
        node.flags("--allowed-groups", "no-such-group, daemon", "--max-gpus-per-user", 1)
                .start();
        Function<String, Launch> member = script -> node.admin(
                "setpriv",
                "--reuid=" + Launch.USER,
                "--regid=65534",
                "--groups=daemon",
                "bash",
                "-c",
                script + "; exit");
        Result outsider = node.bash("gpu-free").run();
        assertThat(outsider.status()).isEqualTo(77);
        assertThat(outsider.err()).contains("only members of");
        assertThat(member.apply("gpu-free -n 2").run().err()).contains("at most 1 GPU");
        assertThat(member.apply("A=$(gpu-free); gpu-free").run().status()).isEqualTo(75);

        Running first = member.apply("gpu-free; read -r").start();
        first.awaitLines(1);
        Running second = member.apply("gpu-free").start().awaitErr("at most 1 GPU");
        assertThat(node.admin("bash", "-c", "gpu-free --no-wait; exit").succeed())
                .isEqualTo(StandIn.uuid(1));
        first.finish();
        assertThat(second.succeed()).isEqualTo(StandIn.uuid(0));
    }

    /** The script's stderr is a pipe, to which the daemon writes. */
    Running holdAndListen(String options) {
        Running script = node.bash("bash -c 'X=$(gpu-free " + options + ") || exit; echo $$; read -r' 2> >(cat >&2)")
                .start();
        script.awaitLines(1);
        return script;
    }

    @Test
    void aTimeLimitWarnsFirstAndHandsOnNoGpuInUse() {
        node.flags("--default-time", "2s", "--max-time", "1h").start();
        assertThat(node.bash("gpu-free --time 2h").run().err()).contains("at most 1h");
        Running longer = node.hold("--time 30m");
        Running script = holdAndListen("");
        node.gpus().addProcess(1, Long.parseLong(script.out().strip()));

        script.awaitErr("has ended");
        assertThat(script.err())
                .containsSubsequence("such a lease ends after 2s", "the lease of GPU 1 ends in", "time limit of 2s");
        assertThat(longer.err()).isEmpty();
        node.awaitStates("leased", "busy");
        script.finish();
        node.awaitStates("leased", "free");
    }

    @Test
    void onlyAnIdleLeaseExpires() {
        node.flags("--idle-timeout", "3s").start();
        node.gpus().addProcess(0, node.hold("").pid());
        Running idle = holdAndListen("").awaitErr("has ended");
        assertThat(idle.err()).containsSubsequence("the lease of GPU 1 ends in", "idle for 3s", "has ended");
        node.awaitStates("leased", "free");
    }

    @Test
    void aWarningIsNeverWrittenToAFileOfAnothers() {
        assumeTrue(Launch.ROOT);
        Path roots = Scratch.write(node.dir().resolve("roots-file"), "");
        node.start().bash("X=$(gpu-free --time 1s); exec 2<roots-file; read -r").start();
        node.daemon().awaitErr("has ended");
        assertThat(roots).isEmptyFile();
    }
}
