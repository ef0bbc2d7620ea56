package org.gpulease.system.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A name service or a state dir that hangs, for as long as the test likes. */
class SlowServicesIT {
    final TestNode node = new TestNode(3);

    @AfterEach
    void stopNode() {
        node.close();
    }

    /** Starts the daemon with a service that hangs for as long as the file that this gives exists. */
    Path startWithSlow(String variable, String value) {
        Path library = node.dir().resolve("slow-services.so");
        Path source = Tree.fixture("shell/slow-services.c");
        Launch.of("gcc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library, source, "-ldl")
                .succeed();
        Path held = Scratch.write(node.dir().resolve("held"), "");
        node.start(
                launch -> launch.env("LD_PRELOAD", library).env(variable, value).env("SLOW_WHILE", held));
        return held;
    }

    @Test
    void aSlowNameHoldsUpNoGpuAndNoOtherUser() throws IOException {
        assumeTrue(Launch.ROOT);
        Path held = startWithSlow("SLOW_UID", Launch.of("id", "-u", "daemon").succeed());
        Running work = node.bash("echo started; read -r").as("daemon").start();
        work.awaitLines(1);
        node.gpus().addProcess(0, work.pid());
        // More calls than the daemon has workers.
        List<Running> calls = Stream.generate(() ->
                        node.user("gpulease", "run", "--", "true").as("daemon").start())
                .limit(6)
                .toList();
        Eventually.holds(
                () -> assertThat(node.runDir().resolve("doors").toFile().list())
                        .contains(Launch.of("id", "-u", "daemon").succeed()));

        assertThat(node.bash("gpu-free -n 2").succeed()).isEqualTo("1,2");
        node.awaitStates("busy", "free", "free");
        assertThat(node.column("reason").get(0)).endsWith("pid " + work.pid());
        assertThat(held).hasContent("asked");

        Files.delete(held);
        calls.forEach(Running::succeed);
        assertThat(node.column("reason").get(0)).endsWith("pid " + work.pid() + " of daemon");
        assertThat(node.daemon().err()).doesNotContain("has failed");
    }

    @Test
    void aStateDirThatHangsHoldsUpNoGpu() {
        startWithSlow("SLOW_DIR", "/state/gpus/");
        node.states();
        Running drain = node.admin("gpulease", "drain", 1).start();
        node.awaitStates("free", "drained", "free");
        Scratch.write(node.gpus().file(0, "xids"), "79");

        assertThat(node.bash("gpu-free --format uuid").succeed()).isEqualTo(StandIn.uuid(2));
        assertThat(node.column("reason").get(0)).contains("Xid 79");
        assertThat(node.daemon().err()).doesNotContain("has not answered");
        assertThat(drain.isAlive()).isTrue();
    }
}
