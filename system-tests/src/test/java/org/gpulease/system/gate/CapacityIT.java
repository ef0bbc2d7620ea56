package org.gpulease.system.gate;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.gpulease.torque.maui.DiskStandIn;
import org.gpulease.torque.maui.GpuCount;
import org.junit.jupiter.api.Test;

/** What pbs_mom reads of a real daemon's GPUs. */
class CapacityIT {
    private static String read(TestNode node) {
        return node.admin(Tree.HOME.resolve("libexec/torque/capacity")).succeed();
    }

    private static void awaitReport(TestNode node, String state, int inService, int free) {
        Eventually.holds(() ->
                assertThat(read(node)).isEqualTo(state + ",size=" + DiskStandIn.size(new GpuCount(inService, free))));
    }

    @Test
    void aStartingDaemonReportsNoGpuAsMissing() {
        try (var node = new TestNode(8)) {
            Path torque = node.dir().resolve("torque");
            Path pushed = Scratch.write(torque.resolve("pushed"), "");
            Scratch.write(torque.resolve("mom_priv/config"), "gpulease !capacity\n");
            Scratch.script(
                    torque.resolve("momctl"),
                    "#!/bin/sh\ncat %s/capacity >>%s\necho Last Msg To Server: 9\n".formatted(node.runDir(), pushed));
            node.flags("--torque-home", torque, "--torque-bin", torque);

            for (int start = 0; start < 6; start++) {
                node.start();
                awaitReport(node, "up", 8, 8);
                node.daemon().close();
            }

            assertThat(Scratch.read(pushed).lines().map(line -> line.split(" ", -1)[2]))
                    .containsOnly(DiskStandIn.size(new GpuCount(8, 8)));
        }
    }

    @Test
    void aReportThatCannotBeWrittenIsTriedAgain() throws IOException {
        try (var node = new TestNode(4)) {
            Path torque = node.dir().resolve("torque");
            Scratch.write(torque.resolve("mom_priv/config"), "gpulease !capacity\n");
            Scratch.script(torque.resolve("momctl"), "#!/bin/sh\n");
            Path obstacle = Files.createDirectories(node.runDir().resolve("capacity"));

            node.flags("--torque-home", torque, "--torque-bin", torque).start();
            node.daemon().awaitErr("out of date");
            Files.delete(obstacle);

            awaitReport(node, "up", 4, 4);
        }
    }

    @Test
    void followsLeasesAndOffersNothingWhileTheDaemonIsDown() {
        try (var node = new TestNode(4)) {
            Path torque = node.dir().resolve("torque");
            Scratch.write(torque.resolve("mom_priv/config"), "gpulease !capacity\n");
            Scratch.script(torque.resolve("momctl"), "#!/bin/sh\n");
            awaitReport(node, "down", 0, 0);

            node.flags("--torque-home", torque, "--torque-bin", torque).start();
            awaitReport(node, "up", 4, 4);
            Running holder = node.hold("-n 3");
            awaitReport(node, "up", 4, 1);

            node.daemon().kill();
            awaitReport(node, "down", 4, 0);
            node.start();
            awaitReport(node, "up", 4, 1);
            holder.finish();
            awaitReport(node, "up", 4, 4);

            node.admin("gpulease", "drain", 0).succeed();
            Scratch.write(node.gpus().file(1, "xids"), "79");
            awaitReport(node, "up", 2, 2);
            node.admin("gpulease", "resume", "--all").succeed();
            awaitReport(node, "up", 4, 4);
        }
    }
}
