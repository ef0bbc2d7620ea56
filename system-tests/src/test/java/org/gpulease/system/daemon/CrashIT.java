package org.gpulease.system.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.gpulease.system.harness.Crash;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** kill -9 of the daemon, at each step in turn. */
class CrashIT {
    final TestNode node = new TestNode(2);
    final Path crashAt = node.dir().resolve("crash-at");
    final List<String> crashes = new ArrayList<>();

    @AfterEach
    void stopNode() {
        node.close();
    }

    void startDaemon() {
        Scratch.delete(crashAt);
        node.start(launch -> launch.env("LD_PRELOAD", Crash.library()).env("CRASH_AT", crashAt));
    }

    /** Waits for the crash and starts a new daemon, or returns false if the work ended with no crash. */
    boolean crashedBefore(BooleanSupplier workIsDone) {
        Running daemon = node.daemon();
        Eventually.holds(
                () -> assertThat(!daemon.isAlive() || workIsDone.getAsBoolean()).isTrue());
        // The last step is just after the work is done.
        Launch.of("sleep", "0.2").succeed();
        Scratch.delete(crashAt);
        boolean crashed = daemon.err().contains("crashing");
        if (crashed) {
            daemon.kill();
            crashes.add(daemon.err()
                    .lines()
                    .filter(line -> line.startsWith("crashing"))
                    .findFirst()
                    .orElseThrow()
                    .replace(node.dir() + "/", "")
                    .replaceAll("(leases|modes)/.*", "$1"));
            startDaemon();
        }
        return crashed;
    }

    @Test
    void aGrantSurvivesEachCrash() {
        startDaemon();
        boolean crashed = true;
        for (int step = 1; crashed; step++) {
            node.awaitClean();
            // A user's first call makes a door, whose steps are no part of a grant.
            node.user("gpulease", "status").succeed();
            Scratch.write(crashAt, Integer.toString(step));
            Running holder = node.bash("export X=$(gpu-free); echo $X; read -r").start();
            crashed = crashedBefore(() -> !holder.out().isEmpty());

            assertThat(holder.awaitLines(1)).as("%s", crashes).containsExactly("0");
            assertThat(node.states()).as("%s", crashes).containsExactly("leased", "free");
            assertThat(node.gpus().modes()).containsExactly("exclusive_process", "default");
            holder.finish();
        }
        node.awaitClean();
        assertThat(crashes)
                .containsExactly(
                        "crashing before rename run/leases", "crashing after rename run/leases",
                        "crashing before rename run/modes", "crashing after rename run/modes",
                        "crashing before rename gpus/gpu0/mode", "crashing after rename gpus/gpu0/mode",
                        "crashing before write reply", "crashing after write reply");
    }

    @ParameterizedTest
    @CsvSource({"leases, unlink run/leases", "mode, rename gpus/gpu0/mode;unlink run/modes"})
    void aReleaseSurvivesEachCrash(String thread, String operations) {
        node.gpus().setMode(0, "exclusive_process");
        startDaemon();
        boolean crashed = true;
        for (int step = 1; crashed; step++) {
            Running holder = node.hold("--mode default");
            Running bystander = node.hold("");
            assertThat(node.gpus().modes()).containsExactly("default", "exclusive_process");
            Scratch.write(crashAt, step + " " + thread);
            holder.finish();
            crashed = crashedBefore(() -> count("leases") == 1 && count("modes") == 1);

            node.awaitStates("free", "leased");
            assertThat(node.gpus().modes()).as("%s", crashes).containsOnly("exclusive_process");
            bystander.finish();
            node.awaitStates("free", "free");
            assertThat(node.gpus().modes()).containsExactly("exclusive_process", "default");
        }
        assertThat(crashes)
                .containsExactlyElementsOf(Stream.of(operations.split(";", -1))
                        .flatMap(operation -> Stream.of("crashing before " + operation, "crashing after " + operation))
                        .toList());
    }

    int count(String part) {
        return node.runDir().resolve(part).toFile().list().length;
    }

    @Test
    void waitersCarryOnInTheirOrder() {
        Running holder = node.start().hold("-n 2");
        List<Running> waiters = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            waiters.add(node.user("gpulease", "run", "-n", "2", "--", "sh", "-c", "echo " + i + " >>order")
                    .start()
                    .awaitErr("waiting"));
        }
        node.daemon().kill();
        node.start();
        Eventually.holds(
                () -> assertThat((List<?>) node.status().get("waiting")).hasSize(5));
        holder.finish();

        waiters.forEach(Running::succeed);
        assertThat(node.dir().resolve("order")).hasContent("0\n1\n2\n3\n4");
        assertThat(waiters)
                .allSatisfy(waiter -> assertThat(waiter.err().lines()).hasSize(1));
        node.awaitClean();
    }

    @Test
    void aHolderThatEndsWhileTheDaemonIsDownIsCleanedUp() {
        Running holder = node.start().hold("");
        node.daemon().signal("TERM");
        node.daemon().finish();
        assertThat(node.gpus().modes()).containsExactly("exclusive_process", "default");
        holder.finish();
        node.start().awaitClean();
    }

    @Test
    void aLoopKeepsItsGpuAcrossARestart() {
        Running script = node.start()
                .bash(
                        "for i in 1 2 3; do export CUDA_VISIBLE_DEVICES=$(gpu-free); sh -c 'printenv CUDA_VISIBLE_DEVICES | cat'; read -r; done")
                .start();
        script.awaitLines(1);
        script.type("").awaitLines(2);
        node.daemon().kill();
        node.start();
        assertThat(script.finish().lines()).containsExactly("0", "0", "0");
    }

    @Test
    void aDamagedLeaseFileIsKeptNamedAndHonoured() {
        Running holder = node.start().hold("");
        node.daemon().kill();
        Path file = node.runDir().resolve("leases").toFile().listFiles()[0].toPath();
        Scratch.write(file, "{\"version\":1,\"id");
        node.start();

        assertThat(node.daemon().err()).contains(file.toString());
        assertThat(node.bash("gpu-free").succeed()).isEqualTo("1");
        assertThat(node.gpus().modes().get(0)).isEqualTo("exclusive_process");
        assertThat(file).hasContent("{\"version\":1,\"id");
        holder.finish();
        node.awaitClean();
    }
}
