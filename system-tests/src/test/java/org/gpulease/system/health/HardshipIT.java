package org.gpulease.system.health;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Host;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Crowds, junk, and a node whose pids and clock misbehave. */
class HardshipIT {
    final TestNode node = new TestNode(
            Host.LOCAL,
            List.of(new StandIn.Card("V100", 0, 16_384, "7.0"), new StandIn.Card("A100", 1, 40_960, "8.0")));
    final List<SocketChannel> connections = new ArrayList<>();

    @AfterEach
    void stopNode() throws IOException {
        hangUp();
        node.close();
    }

    void hangUp() throws IOException {
        for (SocketChannel connection : connections) {
            connection.close();
        }
    }

    /** A heap far smaller than all that the tests send. */
    void startSmall() {
        node.start(launch -> launch.env("_JAVA_OPTIONS", "-Xmx96m"));
    }

    void send(byte[] bytes) throws IOException {
        SocketChannel connection =
                SocketChannel.open(UnixDomainSocketAddress.of(node.runDir().resolve("gpuleased.sock")));
        connections.add(connection);
        connection.write(ByteBuffer.wrap(bytes));
    }

    void assertOthersAreServed() {
        assertThat(node.bash("gpu-free --model V100 --no-wait").succeed()).isEqualTo("0");
    }

    int descriptors() {
        return new File("/proc/" + node.daemon().pid() + "/fd").list().length;
    }

    @Test
    void junkSilenceAndRequestsThatNeverEnd() throws IOException {
        startSmall();
        // The second call comes through the door, whose thread has descriptors of its own.
        assertOthersAreServed();
        assertOthersAreServed();
        int before = descriptors();
        var random = new Random(5);
        for (int i = 0; i < 1000; i++) {
            send(new byte[0]);
        }
        for (int i = 0; i < 200; i++) {
            byte[] junk = new byte[random.nextInt(2000)];
            random.nextBytes(junk);
            send(junk);
        }
        byte[] endless = ("gpulease/1\0009\000" + "x".repeat(3 << 20)).getBytes(UTF_8);
        for (int i = 0; i < 60; i++) {
            send(endless);
        }
        assertOthersAreServed();
        hangUp();
        Eventually.holds(() -> assertThat(descriptors()).isLessThanOrEqualTo(before));
    }

    void sendWaiter(int nonce, String variable) throws IOException {
        send("gpulease/1\00010\000%d\000\0001\000%s\0gpulease\0001\0run\0--model\0A100\0--\0"
                .formatted(nonce, variable)
                .getBytes(UTF_8));
    }

    @Test
    void waitersWithHugeRequestsDoNotFillTheHeap() throws IOException {
        startSmall();
        Running holder = node.hold("--model A100");
        for (int nonce = 0; nonce < 60; nonce++) {
            sendWaiter(nonce, "PBS_NODEFILE=" + "x".repeat(3 << 20));
        }

        assertOthersAreServed();
        Eventually.holds(
                () -> assertThat((List<?>) node.status().get("waiting")).hasSize(2));
        hangUp();
        holder.finish();
        node.awaitClean();
    }

    @Test
    void oneUsersConnectionsCannotUseUpTheDescriptors() throws IOException {
        assumeTrue(Launch.ROOT);
        node.start(launch -> launch.through(List.of("prlimit", "--nofile=256")));
        Running holder = node.hold("--model A100");
        for (int i = 0; i < 400; i++) {
            send(new byte[0]);
        }

        assertOthersAreServed();
        assertThat(node.bash("gpulease status").succeed()).contains("leased");
        assertThat(descriptors()).isLessThan(200);
        holder.finish();
    }

    @Test
    void fiftyUsersWithHugeRequestsAreRefusedAndOthersServed() {
        assumeTrue(Launch.ROOT);
        startSmall();
        Scratch.write(node.dir().resolve("request"), "gpulease/1\0009\000" + "x".repeat(3_900_000));
        Running crowd = node.admin("bash", "-c", """
                        for uid in {40001..40050}{,}; do
                          { cat request; echo sent >&3; exec sleep 600; } |
                            setpriv --reuid=$uid socat -b 65536 - UNIX-CONNECT:run/gpuleased.sock >&2 &
                        done 3>&1
                        wait""").start();
        crowd.awaitLines(100);
        crowd.awaitErr("the calls of all users together");

        assertOthersAreServed();
        crowd.close();
        Eventually.holds(() -> assertThat(node.bash("gpulease run echo $(printf %0100000d) | wc -c")
                        .succeed())
                .isEqualTo("100001"));
    }

    @Test
    void aLogThatNobodyReadsStopsNoLease() {
        node.admin("mkfifo", "log").succeed();
        // The pipe is filled once the daemon has said that it serves.
        node.start(launch -> launch.through(List.of(
                "bash", "-c", "exec 3<>log; { sed '/serving/q' <&3 >&2; yes >&3; } & exec \"$@\" 2>&3", "bash")));
        Running holder = node.hold("--model V100");
        node.gpus().setFault(1, "15");
        node.awaitStates("leased", "failed");
        holder.finish();
        assertOthersAreServed();
    }

    @Test
    void aHugeValueIsRefusedButNotAHugeWordOfACommand() {
        node.start();
        String huge = "$(printf 'İ%.0s' {1..60000})";

        assertThat(node.bash("gpu-free --model=" + huge).run().err()).contains("--model is over 1000 characters");
        assertThat(node.bash("gpulease run echo " + huge + " | wc -c").succeed())
                .isEqualTo("120001");
    }

    @Test
    void processesWithHugeEnvironmentsDoNotFillTheHeap() {
        startSmall();
        node.bash("""
                        export CUDA_VISIBLE_DEVICES=$(gpu-free --model A100)
                        printf -v filler %130000s
                        for name in {a..l}; do export "$name=$filler"; done
                        for _ in {1..100}; do sleep 3 & done >/dev/null 2>&1
                        """).succeed();

        assertOthersAreServed();
        node.awaitClean();
    }

    @Test
    void twoThousandWaiters() throws IOException {
        startSmall();
        Running holder = node.hold("--model A100");
        for (int nonce = 0; nonce < 2000; nonce++) {
            sendWaiter(nonce, "NO_COLOR=1");
        }
        assertOthersAreServed();
        Eventually.holds(
                () -> assertThat((List<?>) node.status().get("waiting")).hasSize(2000));
        assertOthersAreServed();
        hangUp();
        Eventually.holds(
                () -> assertThat((List<?>) node.status().get("waiting")).isEmpty());
        holder.finish();
        node.awaitClean();
    }

    @Test
    void aPidThatWasReusedWhileTheDaemonWasDown() throws IOException {
        Running holder = node.start().hold("");
        node.daemon().kill();
        holder.finish();
        Running unrelated = node.user("cat").start();
        Path file = node.runDir().resolve("leases").toFile().listFiles()[0].toPath();
        UnaryOperator<String> reuse = text -> text.replace(holder.pid() + "@", unrelated.pid() + "@");
        Scratch.write(file.resolveSibling(reuse.apply(file.getFileName().toString())), reuse.apply(Scratch.read(file)));
        Files.delete(file);

        node.start().awaitClean();
        assertThat(node.daemon().err()).contains("1 leases recovered");
        assertThat(unrelated.isAlive()).isTrue();
    }

    @Test
    void aClockThatJumpsNeitherReordersNorEndsAnything() {
        Path library = node.dir().resolve("jump.so");
        Launch.of("gcc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library, Tree.fixture("shell/jump.c"), "-ldl")
                .succeed();
        Path jump = Scratch.write(node.dir().resolve("jump"), "0");
        UnaryOperator<Launch> jumpy =
                launch -> launch.env("LD_PRELOAD", library).env("CLOCK_JUMP", jump);
        Running holder = node.start(jumpy).hold("-n 2 --time 1h");
        List<Running> waiters = new ArrayList<>();
        for (String seconds : List.of("86400", "-86400", "172800")) {
            waiters.add(node.user(
                            "gpulease",
                            "run",
                            "-n",
                            2,
                            "--timeout",
                            "1h",
                            "--",
                            "sh",
                            "-c",
                            "echo " + waiters.size() + " >>order")
                    .start()
                    .awaitErr("waiting"));
            Scratch.write(jump, seconds);
        }
        node.daemon().kill();
        node.start(jumpy);
        Eventually.holds(
                () -> assertThat((List<?>) node.status().get("waiting")).hasSize(3));
        assertThat(node.bash("gpu-free --timeout 1s").run().status()).isEqualTo(75);
        assertThat(node.states()).containsOnly("leased");

        holder.finish();
        waiters.forEach(Running::succeed);
        assertThat(node.dir().resolve("order")).hasContent("0\n1\n2");
    }
}
