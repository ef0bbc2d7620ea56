package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A caller that has a lease, or whose relatives have, gets no GPU twice and never waits for its own. */
class AskingAgainIT {
    static final String PYTHON = """
            import multiprocessing, os, subprocess, sys, threading, time
            def lease():
                return subprocess.check_output("gpu-free", text=True).strip()
            def step(name, gpu):
                subprocess.run(["./gpu-app", name, gpu], check=True)
            """;

    final TestNode node = Apps.on(new TestNode(2));

    @AfterEach
    void stopNode() {
        node.close();
    }

    Running python(String program) {
        Scratch.write(node.dir().resolve("program.py"), PYTHON + program);
        return node.user("python3", "-u", "program.py").start();
    }

    void letAppsRun() {
        Apps.open(node, "all");
        Apps.stop(node, "all");
    }

    @Test
    void twoThreadsWithAPauseBetweenTheirStepsGetTwoGpus() {
        node.start();
        letAppsRun();
        python("""
                paused, asked = threading.Event(), threading.Event()
                def first():
                    gpu = lease(); step("a", gpu); paused.set(); asked.wait(); step("a", gpu)
                def second():
                    paused.wait(); gpu = lease(); step("b", gpu); asked.set(); step("b", gpu)
                for work in first, second: threading.Thread(target=work).start()
                """).succeed();
        assertThat(Apps.opened(node, 4)).containsExactlyInAnyOrder("a 0", "a 0", "b 1", "b 1");
    }

    @Test
    void aThirdThreadIsNotGivenAnotherThreadsGpu() {
        node.flags("--linger", "1s").start();
        letAppsRun();
        Result result = python("""
                def work(ran):
                    step("a", lease()); ran.set(); time.sleep(600)
                for _ in range(2):
                    ran = threading.Event(); threading.Thread(target=work, args=[ran], daemon=True).start(); ran.wait()
                print(subprocess.run("gpu-free").returncode)
                """).finish();
        assertThat(result.lines()).containsExactly("-1", "1");
        assertThat(result.err()).contains("idle", "python3 (pid", "gpulease run");
    }

    @Test
    void aPoolOfMoreWorkersThanGpusFailsAndNamesTheIdleOnes() {
        node.flags("--linger", "1s").start();
        letAppsRun();
        Result result = python("""
                together = multiprocessing.Barrier(4)
                def task(name):
                    together.wait(); step(name, lease())
                multiprocessing.get_context("fork").Pool(4).map(task, "abcd", 1)
                """).finish();
        assertThat(result.status()).isOne();
        assertThat(result.err()).contains("idle", "GPU 0: held by", "GPU 1: held by", "gpulease run");
        node.awaitClean();
    }

    @Test
    void theManualsRecipeForPythonRunsThatPoolAndReleasesByItself() {
        node.start();
        letAppsRun();
        String recipe = Scratch.read(Tree.SOURCE.resolve("docs/commands.md"))
                .split("```python\n", -1)[1]
                .split("```", -1)[0];
        Scratch.script(node.dir().resolve("train"), "#!/bin/sh\nexec ./gpu-app $1\n");
        Running program = python(recipe + """
                multiprocessing.get_context("fork").Pool(4).map(train, "abcdefgh", 1)
                print("done"); sys.stdin.read()
                """);
        program.awaitLines(1);
        assertThat(Apps.opened(node, 8)).allMatch(line -> line.matches("\\S+ [01]"));
        node.awaitClean();
    }

    @Test
    void aNotebookGetsTheGpuOnWhichItHasAContext() {
        node.start();
        node.hold("--gpus 1");
        Running notebook = python("""
                gpu = lease()
                with open("gpus/gpu0/processes", "a") as processes: print(os.getpid(), file=processes)
                print(gpu, lease())
                subprocess.run(["gpulease", "release"], check=True)
                print(lease()); sys.stdin.read()
                """);
        assertThat(notebook.awaitLines(2)).containsExactly("0 0", "0");
        assertThat(node.states()).containsOnly("leased");
    }

    @Test
    void makeGivesNoGpuTwiceWhileOneIsFreeAndThenSaysWhatToUse() {
        node.start();
        letAppsRun();
        Scratch.write(node.dir().resolve("Makefile"), """
                all: a b c
                a b c:
                \t@$(eval $@ := $(shell gpu-free))./gpu-app $@ $($@)
                \t@./gpu-app $@ $($@)
                """);
        Result two = node.user("make", "-j8", "a", "b").run();
        assertThat(Apps.opened(node, 4)).containsExactlyInAnyOrder("a 0", "a 0", "b 1", "b 1");
        assertThat(two.err()).isEmpty();
        Result three = node.user("make", "-j8").run();
        assertThat(three.status()).isZero();
        assertThat(three.err()).contains("again", "gpulease run");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "export CUDA_VISIBLE_DEVICES=$(gpu-free); sh -c 'echo $CUDA_VISIBLE_DEVICES $0' $(gpu-free)",
                "export CUDA_VISIBLE_DEVICES=$(./helper); B=$(./helper | cat); echo $CUDA_VISIBLE_DEVICES $B",
                "A=$(gpu-free); python3 -c pass; B=$(gpu-free); echo $A $B"
            })
    void aLeaseThatHasNotBeenUsedIsNotGivenAgain(String script) {
        assertThat(node.start().bash(script).succeed()).isEqualTo("0 1");
    }

    @Test
    void aSmallCommandBetweenTwoCallsIsNoUseOfTheFirst() {
        Running other = node.start().hold("--gpus 1");
        Running script = node.bash("A=$(gpu-free); mkdir out; B=$(gpu-free); echo $A $B")
                .start()
                .awaitErr("waiting");
        other.succeed();
        assertThat(script.succeed()).isEqualTo("0 1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"./gpu-app turn $G", "python3 -c 'print(\"turn\", '$G')' >>opened", "/bin/echo turn $G >>opened"
            })
    void aLoopThatDoesNotExportGetsAGpuEachTurn(String program) {
        node.start();
        letAppsRun();
        node.bash("for i in {1..6}; do G=$(gpu-free); " + program + "; done").succeed();
        assertThat(Apps.opened(node, 6)).hasSize(6).allMatch(line -> line.matches("turn [01]"));
    }

    @Test
    void aLoopOfPanesWaitsForOneToEnd() {
        node.start();
        Apps.startTmux(node);
        Running script = node.bash(
                        "for i in a b c; do tmux -S tmux.sock new -d \"CUDA_VISIBLE_DEVICES=$(gpu-free) ./gpu-app $i\"; done")
                .start()
                .awaitErr("waiting");
        Apps.open(node, "all");
        assertThat(Apps.opened(node, 2)).containsExactlyInAnyOrder("a 0", "b 1");
        node.states();
        Apps.stop(node, "b");
        script.succeed();
        assertThat(Apps.opened(node, 3)).containsExactlyInAnyOrder("a 0", "b 1", "c 1");
    }

    @Test
    void wrappersThatHoldEveryGpuLendThemToTheirScripts() {
        node.start();
        Scratch.script(
                node.dir().resolve("inner"), "#!/bin/sh\nexport CUDA_VISIBLE_DEVICES=$(gpu-free)\n./gpu-app $1\n");
        List<Running> wrappers = List.of("a", "b").stream()
                .map(name -> node.bash("export CUDA_VISIBLE_DEVICES=$(gpu-free); echo leased; read -r; ./inner " + name
                                + " 2>&1 | tee log")
                        .start())
                .peek(wrapper -> wrapper.awaitLines(1))
                .toList();
        Apps.open(node, "all");
        wrappers.forEach(wrapper -> wrapper.type(""));
        assertThat(Apps.opened(node, 2)).containsExactlyInAnyOrder("a 0", "b 1");
    }

    @Test
    void runsBeneathAnExportedLeaseShareItOutOneAtATime() {
        node.start();
        Running script = node.bash(
                        "export CUDA_VISIBLE_DEVICES=$(gpu-free -n 2); for i in {1..24}; do gpulease run -- ./gpu-app $i & done; wait")
                .start();
        Apps.open(node, "all");
        Apps.opened(node, 2);
        Eventually.holds(() -> assertThat(node.status()).containsEntry("waitingCount", 22));
        Apps.stop(node, "all");
        script.succeed();
        assertThat(Apps.opened(node, 24)).hasSize(24).allMatch(line -> line.matches("\\d+ [01]"));
        assertThat(script.err()).doesNotContain("set aside");
    }

    @Test
    void aLeaseIsNotLentWhileItsOwnersProgramRuns() {
        node.start();
        Running script = node.bash(
                        "export CUDA_VISIBLE_DEVICES=$(gpu-free -n 2); ./app first wait & gpulease run -- ./app second")
                .start()
                .awaitErr("through app (pid");
        Apps.stop(node, "first");
        assertThat(script.finish().lines()).containsExactly("first 0,1", "second 0");
    }

    @Test
    void aCallerDoesNotWaitForEverForAnAncestorThatKeepsItsValueToItself() {
        node.flags("--linger", "1s").start();
        Result result = node.bash("G=$(gpu-free -n 2); gpulease run -- true").run();
        assertThat(result.status()).isOne();
        assertThat(result.err()).contains("idle", "held by");
    }
}
