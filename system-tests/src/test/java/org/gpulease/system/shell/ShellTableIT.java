package org.gpulease.system.shell;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Who holds what gpu-free prints, in each shell, as an ordinary user under a batch system's memory limit. */
class ShellTableIT {
    enum Shell {
        BASH,
        DASH,
        ZSH,
        KSH,
        TCSH;

        String export(String command) {
            return this == TCSH
                    ? "setenv CUDA_VISIBLE_DEVICES `" + command + "`\n"
                    : "export CUDA_VISIBLE_DEVICES=$(" + command + ")\n";
        }

        String assign(String name, String command) {
            return this == TCSH ? "set " + name + " = `" + command + "`\n" : name + "=$(" + command + ")\n";
        }

        String loop(int times, String body) {
            String numbers =
                    IntStream.rangeClosed(1, times).mapToObj(String::valueOf).collect(joining(" "));
            return this == TCSH
                    ? "foreach i (" + numbers + ")\n" + body + "\nend\n"
                    : "for i in " + numbers + "; do\n" + body + "\ndone\n";
        }

        /** Waits for a line without starting a process. */
        String pause() {
            return this == TCSH ? "set line = $<\n" : "read line\n";
        }

        /** Ways to export the value. */
        List<String> forms() {
            List<String> forms =
                    new ArrayList<>(Stream.of("gpu-free", "gpu-free | tr -d x", "./helper", "timeout 60 gpu-free")
                            .map(this::export)
                            .toList());
            forms.addAll(
                    this == TCSH
                            ? List.of(export("gpu-free |& cat"), "alias pick gpu-free\n" + export("pick"))
                            : List.of(
                                    "export CUDA_VISIBLE_DEVICES=`gpu-free`\n",
                                    export("gpu-free 2>/dev/null"),
                                    export("gpu-free || echo"),
                                    "pick() { gpu-free; }\n" + export("pick")));
            return forms;
        }
    }

    static TestNode node;

    @BeforeAll
    static void startNode() {
        node = Apps.on(new TestNode(4)).start();
    }

    @AfterAll
    static void stopNode() {
        node.close();
    }

    @AfterEach
    void nothingIsLeft() {
        node.awaitClean();
    }

    static Running start(Shell shell, String script) {
        Path file = Scratch.write(node.dir().resolve("script-" + UUID.randomUUID()), script + "\nexit 0\n");
        return node.user("prlimit", "--as=" + 200_000 * 1024, shell.name().toLowerCase(Locale.ROOT), "-f", file)
                .start();
    }

    /** tcsh announces each background job on stdout. */
    static List<String> appLines(Running script) {
        return script.out().lines().filter(line -> !line.startsWith("[")).toList();
    }

    static Stream<Arguments> forms() {
        return Stream.of(Shell.values())
                .flatMap(shell -> shell.forms().stream().map(form -> Arguments.of(shell, form)));
    }

    @ParameterizedTest
    @MethodSource("forms")
    void heldUntilTheScriptEnds(Shell shell, String form) {
        Running script = start(shell, form + "./app first\necho paused\n" + shell.pause());
        assertThat(script.awaitLines(2)).containsExactly("first 0", "paused");
        assertThat(node.states()).containsExactly("leased", "free", "free", "free");
        assertThat(node.column("reason").get(0)).contains("pid " + script.pid());
        assertThat(node.gpus().modes()).containsExactly("exclusive_process", "default", "default", "default");
        assertThat(script.finish().err()).isEmpty();
    }

    static Stream<Arguments> launches() {
        return Stream.of(Shell.values())
                .flatMap(shell -> Stream.of("nohup ./app %s wait &", "(./app %s wait &)", "setsid -f ./app %s wait")
                        .map(launch -> Arguments.of(shell, launch)));
    }

    @ParameterizedTest
    @MethodSource("launches")
    void heldUntilAProgramThatOutlivesTheScriptEnds(Shell shell, String launch) {
        String name = UUID.randomUUID().toString();
        Running script = start(shell, shell.export("gpu-free") + launch.formatted(name));
        script.succeed();
        Eventually.holds(() -> assertThat(appLines(script)).containsExactly(name + " 0"));
        assertThat(node.states()).containsExactly("leased", "free", "free", "free");
        Apps.stop(node, name);
    }

    @ParameterizedTest
    @MethodSource("forms")
    void aLoopGetsTheSameGpuEachTime(Shell shell, String form) {
        Running script = start(shell, shell.loop(6, form + "./app turn"));
        assertThat(script.finish().lines()).hasSize(6).containsOnly("turn 0");
    }

    @ParameterizedTest
    @EnumSource
    void aBackgroundLoopRunsFourAtATime(Shell shell) {
        Running script =
                start(shell, shell.loop(20, shell.export("gpu-free") + "./app " + shell + "$i wait &") + "wait");
        script.awaitErr("waiting for 1 GPU");
        Eventually.holds(() -> assertThat(appLines(script))
                .containsExactlyInAnyOrder(shell + "1 0", shell + "2 1", shell + "3 2", shell + "4 3"));

        Apps.stop(node, shell + "3");
        Eventually.holds(() -> assertThat(appLines(script)).hasSize(5).last().isEqualTo(shell + "5 2"));

        IntStream.rangeClosed(1, 20).forEach(i -> Apps.stop(node, shell.name() + i));
        script.succeed();
        assertThat(appLines(script)).hasSize(20).allMatch(line -> line.matches(shell + "\\d+ [0-3]"));
    }

    @ParameterizedTest
    @EnumSource
    void twoCallsGiveTwoGpus(Shell shell) {
        assertThat(start(shell, shell.assign("A", "gpu-free") + shell.assign("B", "gpu-free") + "echo $A $B")
                        .succeed())
                .isEqualTo("0 1");
    }

    @ParameterizedTest
    @MethodSource("forms")
    void soDoesASecondCallAfterAnExport(Shell shell, String form) {
        assertThat(start(shell, form + shell.assign("B", "gpu-free") + "echo $CUDA_VISIBLE_DEVICES $B")
                        .succeed())
                .isEqualTo("0 1");
    }

    @ParameterizedTest
    @EnumSource
    void aShellNeverWaitsForItself(Shell shell) {
        Result result = start(
                        shell, shell.assign("A", "gpu-free -n 3") + shell.assign("B", "gpu-free -n 2") + "echo $A $B")
                .finish();
        assertThat(result.out()).isEqualTo("0,1,2 -1\n");
        assertThat(result.err()).contains("its own unused leases").doesNotContain("waiting for");
    }
}
