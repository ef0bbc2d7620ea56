package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Waiters that are stopped or choosy, and holders that are idle. */
class WaitersIT {
    final TestNode node = new TestNode(4);

    @AfterEach
    void stopNode() {
        node.close();
    }

    Running waitingRun(String name) {
        return node.user("gpulease", "run", "-n", 4, "--", "sh", "-c", "echo " + name + "; exec cat")
                .start()
                .awaitErr("waiting");
    }

    @Test
    void aStoppedWaiterIsPassedOverAndKeepsItsPlace() {
        Running holder = node.start().hold("-n 4");
        Running stopped = waitingRun("first");
        Running second = waitingRun("second");
        Running third = waitingRun("third");
        stopped.signal("STOP");
        holder.succeed();
        second.awaitLines(1);
        assertThat(node.admin("gpulease", "status").succeed()).contains("stopped, and passed over");
        stopped.signal("CONT");
        Eventually.holds(
                () -> assertThat(node.admin("gpulease", "status").succeed()).doesNotContain("stopped"));
        second.succeed();
        stopped.awaitLines(1);
        assertThat(third.out()).isEmpty();
    }

    @Test
    void noGpuIsKeptForAStoppedWaiter() {
        node.start().hold("");
        waitingRun("large").signal("STOP");
        assertThat(node.bash("gpu-free").succeed()).isEqualTo("1");
    }

    @Test
    void whoeverSitsOnAnIdleLeaseIsToldOnceThatSomebodyWaits() {
        Running terminal = node.start()
                .user("script", "-qfc", "bash --norc -i", "/dev/null")
                .env("SHELL", "/bin/sh")
                .start()
                .type("G=$(gpu-free -n 4)");
        node.awaitStates("leased", "leased", "leased", "leased");
        Running waiter = node.bash("gpu-free").start();
        Eventually.holds(() -> assertThat(terminal.out()).contains("is idle, and", "pid " + waiter.pid()));
        node.bash("gpu-free --timeout 2").run();
        terminal.type("gpulease release");
        waiter.succeed();
        assertThat(terminal.out()).containsOnlyOnce("is idle");
    }

    @Test
    void gpusKeepsACallerToThoseGpus() {
        node.start().hold("--gpus 2,3");
        assertThat(node.states()).containsExactly("free", "free", "leased", "free");
        assertThat(node.bash("gpu-free -n 2 --gpus ' 1-2, 3'").succeed()).isEqualTo("1,3");
        assertThat(node.bash("gpulease run --gpus " + StandIn.uuid(3) + " -- printenv CUDA_VISIBLE_DEVICES")
                        .succeed())
                .isEqualTo("3");
        assertThat(node.bash("gpu-free --gpus 2 --no-wait").run().status()).isEqualTo(75);
        Result unknown = node.bash("gpu-free --gpus 3,4").run();
        assertThat(unknown.out()).isEqualTo("-1\n");
        assertThat(unknown.err()).contains("no GPU '4'", "0,1,2,3");
    }

    @Test
    void aValueThatTheUserSetIsSetAsideAloud() {
        Result result = node.start()
                .bash("CUDA_VISIBLE_DEVICES=2,3 gpulease run -- printenv CUDA_VISIBLE_DEVICES")
                .run();
        assertThat(result.out()).isEqualTo("0\n");
        assertThat(result.err()).contains("CUDA_VISIBLE_DEVICES=2,3 is set aside", "--gpus 2,3");
    }

    @Test
    void aLeaseBeneathARunEndsWithThatOnesTimeLimit() {
        Running run = node.flags("--max-time", "2s")
                .start()
                .user("gpulease", "run", "--", "bash", "-c", "G=$(gpu-free); echo $G; read -r")
                .start();
        run.awaitLines(1);
        node.awaitClean();
        assertThat(run.isAlive()).isTrue();
    }
}
