package org.gpulease.system.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A run dir that is wiped beneath a running daemon. */
class WipeIT {
    final TestNode node = new TestNode(4);

    @AfterEach
    void stopNode() {
        node.close();
    }

    /** Each entry's name, kind, mode and owner, and each file's checksum. */
    String contents() {
        return node.admin("sh", "-c", "find run -printf '%p %y %m %u\\n' -type f -exec cksum {} + 2>&1 | sort")
                .succeed();
    }

    /** The daemon is paused, or it might write as the command deletes. */
    void wipe(String command) {
        node.daemon().signal("STOP");
        node.admin("sh", "-c", command).succeed();
        node.daemon().signal("CONT");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rm -r run", "find run -type f -delete"})
    void allComesBackAndWhatHadEndedDoesNot(String command) {
        var mom = new PretendMom(node);
        node.flags("--unrequested-jobs", "leave").start();
        PretendJob job = mom.submit("1.head", "nodes=1:gpus=1", "n1").start();
        // A batch system may keep a directory of its own.
        Scratch.write(node.runDir().resolve("plug-in/note"), "kept");
        // What an earlier daemon wrote must come back too.
        node.daemon().kill();
        node.start();
        mom.submit("2.head", "nodes=1:gpus=1", "n1").start().end();
        Running holder = node.hold("-n 2");
        Running waiter = node.bash("gpu-free -n 2").start().awaitErr("waiting");
        String before = contents();
        assertThat(before)
                .contains("1.head.env", "modes/", "doors/", "leave-alone", "clock/origin", "plug-in/note")
                .doesNotContain("2.head");

        for (int round = 0; round < 2; round++) {
            wipe(command);
            Eventually.holds(() -> assertThat(contents()).isEqualTo(before));
        }

        assertThat(node.admin("gpuleased", "--config", "/dev/null", "--run-dir", node.runDir())
                        .run()
                        .err())
                .contains("pid " + node.daemon().pid());
        assertThat(job.visibleOn("n1")).isEqualTo("0");
        assertThat(node.states()).containsExactly("leased", "leased", "leased", "free");
        holder.finish();
        assertThat(waiter.succeed()).hasSize(3).doesNotContain("0");
        job.end();
        node.awaitClean();
    }

    @Test
    void aRestartStraightAfterAWipeGivesNoGpuTwice() {
        Running holder = node.start().hold("");
        wipe("rm -r run; kill " + node.daemon().pid());
        node.daemon().finish();

        assertThat(node.start().bash("gpu-free").succeed()).isEqualTo("1");
        holder.finish();
        node.awaitClean();
    }

    @Test
    void aDaemonWhoseRunDirAnotherHasTakenStops() {
        Running first = node.start().daemon();
        first.signal("STOP");
        node.admin("rm", "-r", "run").succeed();
        node.start();
        first.signal("CONT");

        assertThat(first.finish().err())
                .contains("another gpuleased (pid " + node.daemon().pid());
        assertThat(node.bash("gpu-free").succeed()).isEqualTo("0");
    }
}
