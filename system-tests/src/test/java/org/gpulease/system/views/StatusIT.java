package org.gpulease.system.views;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What people see of one node, on a terminal and off it. */
class StatusIT {
    private final TestNode node = new TestNode(2);

    @AfterEach
    void stop() {
        node.close();
    }

    private Launch onTerminal(String command) {
        return node.user("script", "-qfec", command, "/dev/null")
                .env("SHELL", "/bin/bash")
                .env("TERM", "xterm");
    }

    @Test
    void showsAJobByNameWithWhatItUsesAndWhyOthersWait() {
        var mom = new PretendMom(node);
        node.gpus().setFigure(0, "utilisation", 97);
        node.start();
        mom.submit("7.head", "nodes=1:gpus=1", "n1").named(Hostile.NAME).start();
        node.bash("gpu-free -n 2 --model v100").start().awaitErr("waiting");
        node.bash("gpu-free").start().awaitErr("waiting");

        String table = node.user("gpulease", "status").succeed();
        assertThat(table.lines()).allMatch(line -> line.length() <= 80);
        assertThat(table)
                .containsPattern("0 V100-SXM2 +0/16G +97% exclusive leased +\\d+s " + Launch.USER + " 7.head")
                .containsPattern("default +free\n +kept for a request in the queue")
                .containsPattern("1 2 x v100 .* only 1 available\n +2 1 GPU .* behind an earlier request");
        Hostile.assertStaysTextIn(table);

        Map<String, Object> json = node.status();
        assertThat(json).containsOnlyKeys("node", "simulated", "gpus", "waitingCount", "waiting");
        assertThat(node.column("available")).containsExactly("false", "false");
        assertThat(node.column("leases").get(0))
                .contains("job=7.head", "jobName=" + Hostile.SHOWN)
                .doesNotContain("pid", "until");
        assertThat(String.valueOf(json.get("waiting")))
                .contains("user=" + Launch.USER, "pid=", "since=", "count=2", "reason=only 1 available");
    }

    @Test
    void coloursATerminalUnlessToldNotToAndWatches() {
        node.start();
        assertThat(onTerminal("gpulease status").succeed()).contains("\033[32mfree");
        for (String plain : List.of(
                "NO_COLOR=1 gpulease status",
                "TERM=dumb gpulease status",
                "gpulease status | cat",
                "gpulease status --json")) {
            assertThat(onTerminal(plain).succeed()).as(plain).contains("free").doesNotContain("\033");
        }

        Running screen = onTerminal("gpulease status --watch").start();
        Running piped = node.user("gpulease", "status", "--watch").start();
        Running cutShort = node.bash("gpulease status --watch | head -1").start();
        Eventually.holds(() -> assertThat(List.of(screen.out(), piped.out())).allMatch(out -> out.contains("free")));
        node.hold("-n 2");
        Eventually.holds(() -> assertThat(List.of(screen.out(), piped.out())).allMatch(out -> out.contains("leased")));
        assertThat(screen.out().split("\033\\[H", -1)).hasSizeGreaterThan(2);
        assertThat(piped.out()).doesNotContain("\033");
        assertThat(cutShort.succeed()).isEqualTo("n1: 2 GPUs");
    }

    @Test
    void aWaiterSeesItsPlaceChangeOnATerminalAndOneLineElsewhere() {
        Running holder = node.start().hold("-n 2");
        Running first = node.bash("gpu-free").start().awaitErr("waiting");
        Running shell = onTerminal("X=$(gpu-free); echo got $X").start();
        Eventually.holds(() -> assertThat(shell.out()).endsWith("\ngpu-free: number 2 in the queue"));
        Running background = onTerminal("set -m; gpulease run -- true & wait").start();
        Eventually.holds(() -> assertThat(background.out()).contains("waiting for"));
        Running farmed = onTerminal("gpulease run -- true & wait").start();
        Eventually.holds(() -> assertThat(farmed.out()).contains("waiting for"));
        Running piped = node.bash("gpu-free").start().awaitErr("waiting");
        Running run = onTerminal("gpulease run -- echo ran").start();
        Eventually.holds(() -> assertThat(run.out()).endsWith("gpulease: number 6 in the queue"));

        first.close();
        Eventually.holds(() -> assertThat(shell.out()).endsWith("\r\033[Kgpu-free: first in the queue"));
        holder.finish();
        assertThat(shell.succeed()).containsPattern("queue\r\033\\[Kgot \\d$");
        assertThat(run.succeed()).endsWith("queue\r\033[Kran");
        assertThat(background.succeed() + farmed.succeed()).doesNotContain("number", "\033");
        assertThat(piped.finish().err()).hasLineCount(1).doesNotContain("\033");
    }

    @Test
    void aRunIsShownAsTheCommandThatItHasBecome() {
        node.start()
                .user("gpulease", "run", "--time", "2h", "--", "sleep", "600")
                .start();
        Eventually.holds(() -> assertThat(node.user("gpulease", "status").succeed())
                .containsPattern(Launch.USER + " sleep \\(pid \\d+\\),\\s+(2h00m|1h59m)\\s+left"));
    }

    @Test
    void aJobThatWaitsForItsShareSeesItsPlaceToo() {
        var mom = new PretendMom(node);
        node.start().hold("-n 2");
        Running shell = mom.submit("8.head", "nodes=1", "n1")
                .start()
                .script("script -qfec gpu-free /dev/null")
                .env("TERM", "xterm")
                .start();
        Eventually.holds(() -> assertThat(shell.out()).endsWith("gpu-free: first in the queue"));
    }
}
