package org.gpulease.system.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The history of a real daemon, as users read it. */
class UsageIT {
    final LocalDate yesterday = LocalDate.now(ZoneOffset.UTC).minusDays(1);
    final TestNode node = new TestNode(4);
    final Path history = node.dir().resolve("state/usage");

    @AfterEach
    void stop() {
        node.close();
    }

    /** 15 s leased and 6 s used, early on the day before yesterday. */
    String record(int job) {
        long from = yesterday.minusDays(1).toEpochDay() * 86_400_000 + job % 1000 * 15_000L;
        return "{\"version\":1,\"from\":" + from + ",\"to\":" + (from + 15_000)
                + ",\"gpu\":0,\"uuid\":\"GPU-a\",\"user\":\"u" + job % 50 + "\",\"job\":\"" + job
                + "\",\"leasedMs\":15000,\"measuredMs\":15000,\"usedMs\":6000}\n";
    }

    static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    @Test
    void usageAddsUpAcrossAKillARestartAndATornLine() throws IOException {
        Scratch.write(
                history.resolve(yesterday.minusDays(1) + ".jsonl"),
                record(1) + record(2) + record(3).substring(0, 70));
        for (int gpu = 0; gpu < 4; gpu++) {
            node.gpus().setFigure(gpu, "utilisation", 60);
            node.gpus().setFigure(gpu, "watts", 200);
        }
        node.start();
        long asked = System.nanoTime();
        Running holder = node.bash("gpulease run -n 2 -- gpulease run -- sh -c 'echo held; read -r _ || :'")
                .start();
        holder.awaitLines(1);
        long granted = System.nanoTime();
        node.gpus().setFigure(0, "used-mib", 5000);
        Eventually.holds(
                () -> assertThat(Scratch.read(history.resolve("open.jsonl"))).contains("\"peakMiB\":5000"));
        node.gpus().setFigure(0, "used-mib", 0);
        node.daemon().kill();
        node.start();
        // The time without a daemon is charged once the lease is known to have outlasted it.
        Eventually.holds(() -> {
            double least = 2 * secondsSince(granted);
            assertThat(Usages.of(node, "--since 1h").leasedSeconds()).isGreaterThan(least - 0.02);
        });
        double least = 2 * secondsSince(granted);
        holder.succeed();
        node.awaitClean();
        double most = 2 * secondsSince(asked);
        node.daemon().signal("TERM");
        node.daemon().finish();
        node.start();

        Usages today = Usages.of(node, "--since 1h --by gpu");
        assertThat(today.leasedSeconds()).isBetween(least - 0.02, most + 0.02);
        assertThat(today.rows())
                .<Object>extracting(row -> row.get("uuid"))
                .containsExactly(StandIn.uuid(0), StandIn.uuid(1));
        assertThat(today.total("utilisation")).isCloseTo(60, within(0.1));
        assertThat(today.total("peakMemoryMiB")).isEqualTo(5000);
        assertThat(today.total("energyKWh")).isCloseTo(0.2 * today.total("measuredHours"), within(3e-6));
        assertThat(Usages.of(node, "").leasedSeconds()).isCloseTo(today.leasedSeconds() + 30, within(0.01));
        assertThat(Usages.of(node, "--until " + yesterday + "T00:00Z --user u2").leasedSeconds())
                .isCloseTo(15, within(0.01));
        assertThat(node.bash("gpulease usage").run().err()).contains("left out 1 line", "torn");
        for (String wrong : List.of("--since 01/02/2027", "--since 1h --until 2h", "--csv --json", "--by host")) {
            assertThat(node.bash("gpulease usage " + wrong).run().status())
                    .as(wrong)
                    .isEqualTo(2);
        }
    }

    /** The newest file is a pipe, so the report cannot end before a grant has been served. */
    @Test
    void aMillionJobsAreAddedUpInASmallHeapWhileAGrantIsServed() throws IOException {
        Files.createDirectories(history);
        try (Writer out = Files.newBufferedWriter(history.resolve(yesterday.minusDays(1) + ".jsonl"))) {
            for (int job = 0; job < 1_000_000; job++) {
                out.write(record(job));
            }
        }
        Path pipe = history.resolve(yesterday + ".jsonl");
        Launch.of("mkfifo", pipe).succeed();
        node.start(launch -> launch.env("_JAVA_OPTIONS", "-Xmx48m"));
        Running report = node.bash("gpulease usage --by job --csv").start();
        Eventually.holds(() -> assertThat(
                        Launch.of("sh", "-c", "cat /proc/" + node.daemon().pid() + "/task/*/comm")
                                .run()
                                .out()
                                .lines())
                .contains("usage"));
        assertThat(node.bash("gpu-free").succeed()).isEqualTo("0");
        assertThat(report.isAlive()).isTrue();
        Launch.of("sh", "-c", ": >" + pipe).succeed();
        while (report.isAlive()) {
            node.bash("gpulease run -- sleep 0.2").succeed();
        }

        List<String[]> rows = report.succeed()
                .lines()
                .skip(1)
                .map(line -> line.split(",", -1))
                .filter(row -> !row[1].equals(Launch.USER))
                .toList();
        assertThat(rows).hasSizeBetween(10_000, 10_001);
        assertThat(rows.get(rows.size() - 1)[1]).isEqualTo("(others)");
        assertThat(rows.stream().mapToDouble(row -> Double.parseDouble(row[4])).sum())
                .isCloseTo(1e6 / 240, within(0.01));
        assertThat(report.err()).contains("only 10000 have a row");
    }

    @Test
    void aLeaseThatEndsRightAfterARestartIsChargedForTheTimeBetween() throws InterruptedException {
        Running holder = node.start().hold("");
        long granted = System.nanoTime();
        node.daemon().close();
        Thread.sleep(3000);
        double atLeast = secondsSince(granted);
        node.start().bash("gpulease usage").succeed();
        holder.finish();

        Eventually.holds(() -> assertThat(Usages.of(node, "").leasedSeconds()).isGreaterThan(atLeast));
    }

    @Test
    void aFullDiskStopsNoLeaseAndLosesNothingOnceThereIsRoom() throws IOException {
        try (var network = new Network("n1");
                var full = new TestNode(network.host("n1"), StandIn.v100s(1))) {
            full.admin(
                            "sh",
                            "-ec",
                            "mkdir state; mount -t tmpfs -o size=64k state state; cat /dev/zero >state/junk || :")
                    .succeed();
            full.start().bash("gpulease run -- sleep 0.5").succeed();
            full.daemon().awaitErr("cannot store the usage history");
            assertThat(full.bash("gpulease usage").run().err()).contains("No space left", "make room");
            full.bash("gpulease run -- sleep 0.5").succeed();
            full.awaitClean();
            double leased = Usages.of(full, "").leasedSeconds();
            full.admin("rm", "state/junk").succeed();
            full.daemon().awaitErr("being stored again").kill();
            assertThat(Usages.of(full.start(), "").leasedSeconds())
                    .isGreaterThan(0.99)
                    .isCloseTo(leased, within(0.01));
        }
    }
}
