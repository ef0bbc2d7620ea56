package org.gpulease.system.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Processes that are on a GPU when they should not be. */
class StraysIT {
    final TestNode node = new TestNode(3);
    final PretendMom mom = new PretendMom(node);

    @AfterEach
    void stopNode() {
        node.close();
    }

    static boolean runs(long pid) {
        return Scratch.read(Path.of("/proc/" + pid + "/stat")).matches("(?s).*\\) [^Z].*");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatAJobLeftOnItsGpusIsKilledAndNothingElse(boolean withEpilogue) {
        node.start();
        PretendJob job = mom.submit("1.head", "nodes=1:gpus=2", "n1").start();
        long left = job.leaveInSession();
        long offGpu = job.leaveInSession();
        // As a container's process: the job's user and environment, but no descendant of the job.
        Running container = job.script("echo started; read -r").start();
        container.awaitLines(1);
        node.gpus().addProcess(0, left);
        node.gpus().addProcess(1, container.pid());

        if (withEpilogue) {
            job.end();
        } else {
            job.vanish();
        }
        node.awaitStates("free", "busy", "free");
        assertThat(runs(left)).isFalse();
        assertThat(runs(offGpu)).isTrue();
        assertThat(node.column("reason").get(1)).contains("pid " + container.pid() + " of " + Launch.USER);
        ProcessHandle.of(offGpu).ifPresent(ProcessHandle::destroy);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherUsersProcessOnALeasedGpuIsNamedAndKilledOnlyByChoice(boolean kills) {
        assumeTrue(Launch.ROOT);
        Running holder = node.flags("--kill-intruders", kills).start().hold("");
        Running intruder = node.bash("trap 'echo TERM' TERM; echo started; while :; do read -r -t 1; done")
                .as("daemon")
                .start();
        intruder.awaitLines(1);
        node.gpus().addProcess(0, holder.pid());
        node.gpus().addProcess(0, intruder.pid());

        String named = "also used without a lease by pid " + intruder.pid() + " of daemon";
        assertThat(node.column("reason").get(0)).endsWith(named);
        node.daemon().awaitErr(named);
        if (kills) {
            Eventually.holds(() -> assertThat(intruder.isAlive()).isFalse());
        }
        assertThat(intruder.out()).isEqualTo(kills ? "started\nTERM\n" : "started\n");
        assertThat(holder.isAlive()).isTrue();
    }

    @Test
    void unleasedWorkThatAGrantComesUponIsNoIntruder() {
        assumeTrue(Launch.ROOT);
        node.flags("--kill-intruders", true).start();
        Running work =
                node.bash("echo started; read -r; echo done").as("daemon").start();
        work.awaitLines(1);
        node.gpus().addProcess(0, work.pid());

        assertThat(node.hold("").out()).isEqualTo("1\n");
        // Intruders are dealt with in turn, so this one's end comes after any verdict on the other.
        Running intruder = node.bash("echo started; read -r").as("daemon").start();
        intruder.awaitLines(1);
        node.gpus().addProcess(1, intruder.pid());
        node.awaitStates("busy", "leased", "free");
        Eventually.holds(() -> assertThat(intruder.isAlive()).isFalse());
        assertThat(work.isAlive()).isTrue();
        assertThat(node.daemon().err()).doesNotContain("pid " + work.pid() + " ");
    }
}
