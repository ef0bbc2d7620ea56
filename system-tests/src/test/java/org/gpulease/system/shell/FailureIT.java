package org.gpulease.system.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every failure of gpu-free prints -1, a cause and a remedy, has its exit code, and holds nothing. */
class FailureIT {
    final TestNode node = new TestNode(2);

    @AfterEach
    void stopNode() {
        node.close();
    }

    /** The calling shell lives on, so that a lease given by mistake would show. */
    void assertFails(String options, int status, String cause, String remedy) {
        Running script = node.bash("gpu-free " + options + "; echo $?; read -r").start();
        assertThat(script.awaitLines(2)).as(options).containsExactly("-1", Integer.toString(status));
        assertThat(script.err().lines().toList())
                .last()
                .asString()
                .startsWith("gpu-free: ")
                .contains(cause, remedy);
        try (Stream<Path> files = Files.walk(node.dir())) {
            assertThat(files.map(Path::toString)).noneMatch(name -> name.contains("+shell+" + script.pid() + "@"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void badOptions() {
        node.start();
        assertFails("--frobnicate", 2, "--frobnicate", "gpu-free --help");
        assertFails("2", 2, "'2'", "gpu-free --help");
        assertFails("-n 0", 2, "'0' is not a count", "1 or more");
        assertFails("-n 99999999999", 2, "not a count", "whole number");
        assertFails("--timeout soon", 2, "'soon' is not a time", "10m");
        assertFails("--min-memory 10", 2, "with a unit", "10G");
        assertFails("--min-capability sm_70", 2, "compute capability", "7.0");
        assertFails("--mode prohibited", 2, "not a mode", "exclusive_process");
        assertFails("--no-wait --timeout 1s", 2, "contradict", "give one");
        assertFails("@/etc/passwd", 2, "'@/etc/passwd'", "--help");
        assertFails("--timeout '${env:PATH}'", 2, "'${env:PATH}'", "10m");
        assertFails("--timeout $'\\e[2J'", 2, "'?[2J'", "10m");
    }

    @Test
    void canNeverBeMet() {
        node.start();
        assertFails("-n 3", 1, "it has only 2", "ask for fewer");
        assertFails("--model A100", 1, "2 x Tesla V100", "another node");
        assertFails("--min-memory 17G", 1, "16G", "ask for less");
        assertFails("--pid 4194303", 1, "no process 4194303", "$$");
    }

    @Test
    void aNodeWithoutGpus() {
        node.flags("--simulate", "none").start();
        assertFails("", 1, "no NVIDIA GPU", "GPU node");
    }

    @Test
    void tooFewAreFreeSoNoneIsGiven() {
        Running holder = node.start().hold("");
        assertFails("-n 2 --no-wait", 75, "pid " + holder.pid(), "--no-wait");
        assertFails("-n 2 --timeout 0.3s", 75, "timed out", "--timeout");
        assertThat(node.states()).containsExactly("leased", "free");
    }

    @Test
    void noDaemon() {
        assertFails("", 69, "not running", "ask the admin to start it");
        node.start().daemon().kill();
        assertFails("", 69, "not running", "ask the admin to start it");
    }

    @Test
    void aBrokenDriverFailsUntilItIsMended() {
        node.gpus().setDriverFault("18");
        node.start();
        assertFails("", 1, "driver", "reboot");
        node.gpus().setDriverFault("");
        Eventually.holds(() -> assertThat(node.bash("gpu-free").run().out()).isEqualTo("0\n"));
    }

    @Test
    void gpusThatFailInServiceAreNamed() {
        node.start().awaitStates("free", "free");
        node.gpus().setFault(0, "15");
        node.gpus().setMode(1, "prohibited");
        assertFails("", 1, "GPU 1: set to compute mode prohibited", "tell the admin");
        assertThat(node.states()).containsExactly("failed", "drained");
    }

    @ParameterizedTest
    @ValueSource(strings = {"TERM", "HUP"})
    void aSignalWhileWaiting(String signal) {
        node.start().hold("-n 2");
        Running waiter = node.user("gpu-free").start().awaitErr("waiting");
        waiter.signal(signal);
        Result result = waiter.finish();
        assertThat(result.out()).isEqualTo("-1\n");
        assertThat(result.status()).isGreaterThan(128);
    }

    @Test
    void exportHidesTheFailureButNoGpuIsVisible() {
        node.start().hold("-n 2");
        assertThat(node.bash("set -e; export X=$(gpu-free --no-wait); echo $X").succeed())
                .isEqualTo("-1");
        assertThat(node.bash("set -e; X=$(gpu-free --no-wait); export X; echo carried on")
                        .run())
                .extracting(Result::status, Result::out)
                .containsExactly(75, "");
    }
}
