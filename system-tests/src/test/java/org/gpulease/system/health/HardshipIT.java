package org.gpulease.system.health;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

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

    @Test
    void twoThousandWaiters() throws IOException {
        startSmall();
        Running holder = node.hold("--model A100");
        for (int nonce = 0; nonce < 2000; nonce++) {
            send((String.join(
                                    "\0",
                                    "gpulease/1",
                                    "9",
                                    Integer.toString(nonce),
                                    "",
                                    "0",
                                    "gpulease",
                                    "1",
                                    "run",
                                    "--model",
                                    "A100",
                                    "--")
                            + "\0")
                    .getBytes(UTF_8));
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
