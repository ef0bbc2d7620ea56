package org.gpulease.system.usage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Web;
import org.junit.jupiter.api.Test;

/** The end of a job's output, and a job's name wherever usage shows it. */
class JobSummaryIT {
    static final String NAME = "=HYPERLINK(\"x\"),<script>alert(1)</script>\033]0;t\007\033[2J\\\"} 1\nup";
    static final String SHOWN = "=HYPERLINK(\"x\"),<script>alert(1)</script>?]0;t??[2J\\\"} 1?up";

    static void assertPlain(String text) {
        assertThat(text).doesNotContainPattern("[\\p{Cc}&&[^\n]]").doesNotContain("\nup");
    }

    @Test
    void aHostileNameStaysTextEverywhere() throws IOException {
        try (var node = new TestNode(2)) {
            var mom = new PretendMom(node);
            var web = new Web(node);
            node.flags("--job-summary", true).start();
            PretendJob job = mom.submit("7.head", "nodes=1:ppn=1:gpus=1", "n1")
                    .named(NAME)
                    .start();
            String metrics = web.awaitMetrics("job_id=\"7.head\"");
            String summary = job.epilogue().out();
            String table = node.bash("gpulease usage --by job").succeed();
            String csv = node.bash("gpulease usage --by job --csv").succeed();
            String json = node.bash("gpulease usage --by job --json").succeed();

            Stream.of(metrics, summary, table, csv, json, node.daemon().err()).forEach(JobSummaryIT::assertPlain);
            assertThat(metrics)
                    .contains("job_name=\"" + SHOWN.replace("\\", "\\\\").replace("\"", "\\\"") + "\"");
            assertThat(summary).hasLineCount(2).startsWith("gpulease: job 7.head (" + SHOWN + ") leased ");
            assertThat(table.lines())
                    .allMatch(line -> line.length() <= 80)
                    .anyMatch(line -> line.contains("HYPERLINK"));
            assertThat(csv).hasLineCount(2).contains(",7.head,\"'" + SHOWN.replace("\"", "\"\"") + "\",0.0");
            assertThat(Usages.of(node, "--by job --job 7").rows().get(0).get("jobName"))
                    .isEqualTo(SHOWN);
            assertThat(mom.submit("8.head", "nodes=1", "n1").start().epilogue().out())
                    .isEmpty();
        }
    }

    @Test
    void theSummaryCoversAllHostsAndNamesOneThatIsAway() {
        try (var network = new Network("n1", "n2").withMunge();
                var n1 = new TestNode(network.host("n1"), StandIn.v100s(1));
                var n2 = new TestNode(network.host("n2"), StandIn.v100s(1))) {
            var mom = new PretendMom(n1, n2);
            n1.flags("--job-summary", true);
            for (TestNode node : List.of(n1, n2)) {
                node.gpus().setFigure(0, "utilisation", 80);
                node.start();
                Eventually.holds(
                        () -> assertThat(node.admin("ss", "-Hltn").succeed()).contains(":15012"));
            }
            PretendJob job = mom.submit("1.head", "nodes=2:ppn=1:gpus=1", "n1", "n2")
                    .named("melt")
                    .start();
            n2.gpus().setFigure(0, "used-mib", 7000);
            n2.gpus().setFigure(0, "watts", 250);
            Eventually.holds(
                    () -> assertThat(Usages.of(n2, "").total("energyKWh")).isGreaterThan(0));
            n2.gpus().setFigure(0, "used-mib", 0);
            assertThat(job.epilogue().out()).matches("""
                    gpulease: job 1.head \\(melt\\) leased \\w+s of GPU time and used \\w+s \\(80%\\)
                    gpulease: peak memory on one GPU 7000 MiB, energy 0.\\d{3} kWh
                    """);
            job.vanish();
            n2.awaitClean();

            assertThat(mom.submit("2.head", "nodes=1:ppn=1:gpus=1", "n2")
                            .start()
                            .epilogue()
                            .out())
                    .as("where the setting is off")
                    .isEmpty();
            PretendJob cut =
                    mom.submit("3.head", "nodes=2:ppn=1:gpus=1", "n1", "n2").start();
            n2.daemon().kill();
            assertThat(cut.epilogue().out()).hasLineCount(2).endsWith("; no figures came from n2\n");
        }
    }
}
