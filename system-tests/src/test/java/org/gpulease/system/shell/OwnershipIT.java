package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What does and does not keep a shell's lease alive. */
class OwnershipIT {
    final TestNode node = Apps.on(new TestNode(2)).start();

    @AfterEach
    void stopNode() {
        node.close();
    }

    @Test
    void aSubshellHoldsItsOwnLease() {
        Running script = node.bash(
                        "(export CUDA_VISIBLE_DEVICES=$(gpu-free); ./app a wait; :) & wait; echo over; read -r")
                .start();
        script.awaitLines(1);
        assertThat(node.states()).containsExactly("leased", "free");
        Apps.stop(node, "a");
        script.awaitLines(2);
        assertThat(node.states()).containsExactly("free", "free");
    }

    /** Its relay's socat has no environment, as a program has in the midst of an exec. */
    @Test
    void aDetachedWaiterDoesNotKeepTheLeaseThatItWaitsFor() {
        Running holder = node.hold("-n 2");
        Running waiter = node.bash("(bash -c 'X=$(gpu-free); echo $X' &); read -r")
                .start()
                .awaitErr("waiting");
        holder.succeed();
        assertThat(waiter.awaitLines(1)).containsExactly("0");
    }

    /** The helper that asked for it was killed, and left it an orphan in the holder's process group. */
    @Test
    void aWaitingRelayWhoseCallerHasGoneDoesNotKeepItEither() {
        Running holder = node.hold("-n 2");
        Running helper = node.user("./helper").start().awaitErr("waiting");
        helper.kill();
        holder.succeed();
        node.awaitClean();
    }

    @Test
    void aLaterSubshellDoesNotKeepAnEarlierOnesLease() {
        String subshell = "(export CUDA_VISIBLE_DEVICES=$(gpu-free -n 2); ./app turn; :)";
        assertThat(node.bash("for i in {1..10}; do " + subshell + "; done")
                        .run()
                        .lines())
                .hasSize(10)
                .containsOnly("turn 0,1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "export CUDA_VISIBLE_DEVICES=$(gpu-free -n 2 | tr -d x); ./app next",
                "exec gpulease run -n 2 -- ./app next"
            })
    void aScriptThatWasLeftTheValueDoesNotWaitForItself(String next) {
        Scratch.script(node.dir().resolve("next"), "#!/bin/bash\n" + next + "\n");
        Running first = node.bash("export CUDA_VISIBLE_DEVICES=$(gpu-free -n 2); nohup ./next &")
                .start();
        assertThat(first.awaitLines(1)).containsExactly("next 0,1");
    }

    /** Both orphans have the value by chance: one is older than the grant, and the other only waits. */
    @Test
    void anOrphanWithTheSameValueFromBeforeDoesNotKeepALease() {
        assumeTrue(Launch.ROOT);
        Running holder = node.admin("gpulease", "run", "-n", 2, "--", "sh", "-c", "echo held; exec cat")
                .start();
        holder.awaitLines(1);
        Running run = node.user("gpulease", "run", "-n", 2, "--", "sh", "-c", "echo held; exec cat")
                .start()
                .awaitErr("waiting");
        long older = Long.parseLong(node.bash("setsid sleep 60 & echo $!")
                .env("CUDA_VISIBLE_DEVICES", "0")
                .succeed());
        holder.finish();
        run.awaitLines(1);
        Running waiter = node.bash("(gpulease run -- ./app next &)")
                .env("CUDA_VISIBLE_DEVICES", "0")
                .start()
                .awaitErr("waiting");
        run.finish();
        Eventually.holds(Duration.ofSeconds(30), () -> assertThat(waiter.out()).isEqualTo("next 0\n"));
        assertThat(ProcessHandle.of(older).orElseThrow().destroy()).isTrue();
    }

    /** The first try is held up by a slow GPU, and is overtaken by the second. */
    @Test
    void aTryThatLostItsConnectionDoesNotEndTheNextOnesLease() {
        node.gpus().addProcess(1, node.admin("cat").start().pid());
        node.awaitStates("free", "busy");
        node.gpus().setFault(1, "hang");
        Running holder =
                // Under that setting the relay can make no pipe, and so goes through socat.
                node.bash("X=$(BASH_COMPAT=44 gpu-free --timeout 1m); echo $X; read -r")
                        .start();
        Eventually.holds(() -> assertThat(ProcessHandle.of(holder.pid())
                                .orElseThrow()
                                .descendants()
                                .filter(process ->
                                        process.info().command().orElse("").contains("socat"))
                                .anyMatch(ProcessHandle::destroyForcibly)
                        || !holder.out().isEmpty())
                .isTrue());
        node.gpus().setFault(1, "");
        assertThat(holder.awaitLines(1)).containsExactly("0");
        assertThat(node.states()).containsExactly("leased", "busy");
    }

    @Test
    void aValueGivenToEachProgramAloneIsReusedToo() {
        Running script = node.bash(
                        "for i in a b c; do G=$(gpu-free); CUDA_VISIBLE_DEVICES=$G ./app $i wait & done; wait")
                .start();
        script.awaitErr("through app (pid");
        Apps.stop(node, "b");
        assertThat(script.awaitLines(3)).containsExactlyInAnyOrder("a 0", "b 1", "c 1");
    }

    @Test
    void aValueFromTheProfileIsNoSignOfUse() {
        assertThat(node.bash("A=$(gpu-free); B=$(gpu-free); echo $A $B")
                        .env("CUDA_VISIBLE_DEVICES", "0")
                        .succeed())
                .isEqualTo("0 1");
    }

    @Test
    void siblingsWithTheSameProfileDoNotKeepEachOthersLeases() {
        Scratch.script(
                node.dir().resolve("task"),
                "#!/bin/bash\nexport CUDA_VISIBLE_DEVICES=$(gpu-free -n 2)\n./app task\n:\n");
        Result result = node.bash("for i in 1 2 3 4; do ./task & sleep 0.02; done; wait")
                .env("CUDA_VISIBLE_DEVICES", "0")
                .run();
        assertThat(result.lines()).hasSize(4).containsOnly("task 0,1");
    }

    @Test
    void aLogReaderIsNotAUser() {
        Result result = node.bash("export CUDA_VISIBLE_DEVICES=$(gpu-free); exec > >(tee log); ./app a; gpu-free")
                .run();
        Eventually.holds(() -> assertThat(node.dir().resolve("log")).hasContent("a 0\n0"));
        assertThat(result.err()).isEmpty();
    }

    @Test
    void aWaitingCallNamesTheProcessInItsWay() {
        Running script = node.bash("export CUDA_VISIBLE_DEVICES=$(gpu-free -n 2); sleep 600 & echo $!; gpu-free")
                .start();
        script.awaitErr("through sleep (pid " + script.awaitLines(1).get(0) + ")");
    }

    @Test
    void pidNamesTheOwner() {
        Running owner = node.user("cat").start();
        Eventually.holds(() -> assertThat(
                        node.user("gpu-free", "--pid", owner.pid()).run().out())
                .isEqualTo("0\n"));
        assertThat(node.states()).containsExactly("leased", "free");
        owner.finish();
        node.awaitClean();
    }

    @Test
    void killingTheHolderFreesItsGpu() {
        node.hold("").kill();
        node.awaitClean();
    }

    @Test
    void aGpuWithAProcessLeftOnItIsBusyUntilThatEnds() {
        Running holder = node.hold("-n 2");
        Running stray = node.admin("cat").start();
        node.gpus().addProcess(0, stray.pid());
        holder.finish();
        assertThat(node.states()).containsExactly("busy", "free");
        Running waiter = node.bash("gpu-free -n 2").start().awaitErr("used without a lease by pid " + stray.pid());
        stray.finish();
        assertThat(waiter.succeed()).isEqualTo("0,1");
    }

    @Test
    void releaseEndsTheShellsLeaseAndModeChangesIt() {
        Running script = node.bash(
                        "A=$(gpu-free); gpulease mode default && echo changed; read -r; gpulease release && echo released; read -r")
                .start();
        script.awaitLines(1);
        assertThat(node.states()).containsExactly("leased", "free");
        assertThat(node.gpus().modes()).containsOnly("default");
        script.type("").awaitLines(2);
        node.awaitClean();
    }

    @Test
    void onlyItsUserCanEndOrChangeALease() {
        assumeTrue(Launch.ROOT);
        Running holder = node.hold("");
        for (String command : List.of(
                "gpulease release --gpu 0",
                "gpulease release --pid " + holder.pid(),
                "gpulease mode default --gpu 0",
                "gpu-free --pid " + holder.pid())) {
            assertThat(node.bash(command).as("daemon").run().status())
                    .as(command)
                    .isEqualTo(77);
        }
        assertThat(node.gpus().modes()).containsExactly("exclusive_process", "default");
        node.bash("gpulease release --gpu 0").succeed();
        node.awaitClean();
    }
}
