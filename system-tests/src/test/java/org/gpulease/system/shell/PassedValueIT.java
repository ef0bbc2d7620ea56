package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A lease follows its value wherever a script passes it, and whatever reads it. */
class PassedValueIT {
    final TestNode node = Apps.on(new TestNode(3));

    @AfterEach
    void stopNode() {
        node.close();
    }

    /** Runs the script three times in turn. Each leaves a gpu-app behind, named $1, which has yet to open its GPU. */
    void threeScriptsGetThreeGpus(String script, String user) {
        for (String name : List.of("a", "b", "c")) {
            node.user("bash", "-c", script + "\nexit", "script", name)
                    .as(user)
                    .env("SHELL", "/bin/sh")
                    .env("SCREENDIR", node.dir().resolve("screens"))
                    .succeed();
        }
        assertThat(node.states()).containsOnly("leased");
        Apps.open(node, "all");
        assertThat(Apps.opened(node, 3)).containsExactlyInAnyOrder("a 0", "b 1", "c 2");
        assertThat(node.states()).containsOnly("leased");
        Apps.stop(node, "b");
        node.awaitStates("leased", "free", "leased");
        Apps.stop(node, "all");
        node.awaitClean();
    }

    /** With no time to linger, only what the owner surely started can hold the lease. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "G=$(gpu-free); nohup ./gpu-app $1 $G &",
                "G=$(gpu-free); setsid -f env -i ./gpu-app $1 $G; sleep 0.2",
                "gpu-free >$1.gpu; (sh -c './gpu-app $0 $(cat $0.gpu)' $1 &)",
                "export CUDA_VISIBLE_DEVICES=$(gpu-free); perl -e '$n = shift; $0 = q(x) x 9999; system qq(./gpu-app $n)' $1 &"
            })
    void whatTheScriptStartedHoldsItsLease(String script) {
        node.flags("--linger", "0").start();
        threeScriptsGetThreeGpus(script, Launch.USER);
    }

    /** The second starts it in a process group of its own, as sudo -b does. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "export CUDA_VISIBLE_DEVICES=$(gpu-free); setpriv --reuid=daemon ./gpu-app $1 &",
                "G=$(gpu-free); set -m; setpriv --reuid=daemon ./gpu-app $1 $G & sleep 0.2"
            })
    void soDoesAProgramUnderAnotherUid(String script) {
        assumeTrue(Launch.ROOT);
        node.flags("--linger", "0").start();
        threeScriptsGetThreeGpus(script, "root");
    }

    @Test
    void aShellThatAsksAsAnotherUserHoldsTheValue() {
        assumeTrue(Launch.ROOT);
        Running script = node.start()
                .admin("bash", "-c", "G=$(runuser -u daemon -- gpu-free --format index); echo $G; read -r")
                .start();
        assertThat(script.awaitLines(1)).containsExactly("0");
        assertThat(node.column("reason").get(0)).contains("daemon's bash (pid " + script.pid());
        script.finish();
        node.awaitClean();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tmux -S tmux.sock new -d \"CUDA_VISIBLE_DEVICES=$(gpu-free) ./gpu-app $1\"",
                "gpu-free >$1.gpu; tmux -S tmux.sock new -d \"./gpu-app $1 \\$(cat $1.gpu)\"",
                "G=$(gpu-free); screen -dm ./gpu-app $1 $G"
            })
    void aLeaseLingersForAPane(String script) {
        node.start();
        Apps.startTmux(node);
        threeScriptsGetThreeGpus(script, Launch.USER);
    }

    @Test
    void aGuessIsShownAndLapses() {
        node.flags("--linger", "4s").start();
        Apps.startTmux(node);
        node.bash("G=$(gpu-free); tmux -S tmux.sock new -d 'exec sleep 600'").succeed();
        Eventually.holds(
                () -> assertThat(node.admin("gpulease", "status").succeed().replaceAll("\\s+", " "))
                        .contains("which lingers for sleep (pid"));
        node.awaitClean();
    }

    @Test
    void aTmuxServerThatTheScriptStartedKeepsTheLeaseOnlyForItsOwnPane() {
        node.flags("--linger", "1h").start();
        node.bash("export CUDA_VISIBLE_DEVICES=$(gpu-free); tmux -S own.sock new -d ./gpu-app first")
                .env("SHELL", "/bin/sh")
                .succeed();
        try {
            assertThat(node.states()).containsExactly("leased", "free", "free");
            Apps.open(node, "first");
            assertThat(Apps.opened(node, 1)).containsExactly("first 0");
            node.user("tmux", "-S", "own.sock", "new", "-d", "sleep", "600").succeed();
            assertThat(node.states()).containsExactly("leased", "free", "free");
            Apps.stop(node, "first");
            node.awaitClean();
        } finally {
            node.user("tmux", "-S", "own.sock", "kill-server").succeed();
        }
    }

    @Test
    void anotherScriptsOrphanDoesNotKeepAnExportedLease() {
        node.flags("--linger", "0").start();
        Running script = node.bash("export CUDA_VISIBLE_DEVICES=$(gpu-free); ./gpu-app a")
                .start();
        Apps.open(node, "a");
        Apps.opened(node, 1);
        node.awaitStates("leased", "free", "free");
        node.bash("nohup ./gpu-app other 2 &").succeed();
        Apps.stop(node, "a");
        script.succeed();
        node.awaitClean();
    }

    /** Each program prints the value, and then waits for its stdin to end. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "python3 -uc 'import subprocess as s, sys; print(s.check_output(\"gpu-free | cut -d, -f1\", shell=True, text=True), end=\"\"); sys.stdin.read()'",
                "python3 -uc 'import subprocess as s, sys; print(s.check_output(\"./helper\", text=True), end=\"\"); sys.stdin.read()'",
                "python3 -uc 'import subprocess as s, sys; print(s.check_output(\"./helper | cat\", shell=True, text=True), end=\"\"); sys.stdin.read()'",
                "perl -e '$| = 1; print `gpu-free | cat`; <STDIN>'",
                "node -e 'process.stdout.write(child_process.execSync(\"gpu-free\")); process.stdin.resume()'",
                "node -e 'process.stdout.write(child_process.execSync(\"./helper | cat\")); process.stdin.resume()'"
            })
    void aProgramThatReadsTheValueHoldsIt(String program) {
        node.flags("--linger", "0").start();
        Running reader = node.user("sh", "-c", "exec " + program).start();
        assertThat(reader.awaitLines(1)).containsExactly("0");
        assertThat(node.states()).containsExactly("leased", "free", "free");
        assertThat(node.column("reason").get(0)).contains("pid " + reader.pid());
        reader.succeed();
        node.awaitClean();
    }

    @Test
    void aValueThatIsLeftInAFileIsKeptForTheParent() {
        node.start();
        Running parent = node.user(
                        "python3",
                        "-c",
                        "import os, sys; os.system('gpu-free >value; :'); print('got', flush=True); input();"
                                + " os.system('./gpu-app a $(cat value)'); print('ran', flush=True); sys.stdin.read()")
                .start();
        parent.awaitLines(1);
        assertThat(node.column("reason").get(0)).contains("lingers for python3");
        Apps.open(node, "a");
        parent.type("");
        Apps.opened(node, 1);
        Eventually.holds(() -> assertThat(node.column("reason").get(0))
                .contains("python3 (pid " + parent.pid())
                .doesNotContain("lingers"));
        Apps.stop(node, "a");
        parent.awaitLines(2);
        assertThat(node.states()).containsExactly("leased", "free", "free");
        parent.succeed();
        node.awaitClean();
    }

    @Test
    void aProgramThatOnlyCapturesAScriptsOutputDoesNotInherit() {
        node.flags("--linger", "1h").start();
        Scratch.script(node.dir().resolve("task"), "#!/bin/bash\nG=$(gpu-free)\n./gpu-app a $G\necho done\n");
        Running engine =
                node.user("perl", "-e", "$| = 1; print `./task`; <STDIN>").start();
        Apps.open(node, "a");
        Apps.opened(node, 1);
        node.awaitStates("leased", "free", "free");
        Apps.stop(node, "a");
        engine.awaitLines(1);
        assertThat(node.states()).containsOnly("free");
    }

    @Test
    void aProcessOfTheUserOnTheGpuHoldsTheLeaseUntilItLeaves() {
        node.start();
        Running older = node.user("cat").start();
        Running script = node.hold("");
        node.gpus().addProcess(0, older.pid());
        node.states();
        script.succeed();
        assertThat(node.column("reason").get(0)).contains("through cat (pid " + older.pid());
        Scratch.write(node.gpus().file(0, "processes"), "");
        node.awaitClean();
    }
}
