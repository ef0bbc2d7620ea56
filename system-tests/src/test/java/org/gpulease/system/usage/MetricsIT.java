package org.gpulease.system.usage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.gpulease.system.harness.Web;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The HTTP server, and Prometheus reading it. */
class MetricsIT {
    static final String UTILISATION = "nvmlDeviceGetUtilizationRates";
    static final Path ALERTS = Tree.HOME.resolve("share/prometheus/gpulease-alerts.yml");

    final TestNode node = new TestNode(3);

    @AfterEach
    void stop() {
        node.close();
    }

    static Path program(String name) {
        Result found = Launch.of("sh", "-c", "command -v " + name)
                .env("PATH", System.getenv("PATH"))
                .run();
        assumeTrue(found.status() == 0, name + " is not on PATH");
        return Path.of(found.out().strip());
    }

    @Test
    void prometheusScrapesTheDaemonAndRaisesEachAlert() throws IOException {
        Path prometheus = program("prometheus");
        var mom = new PretendMom(node);
        var web = new Web(node);
        for (int gpu = 0; gpu < 3; gpu++) {
            node.gpus().setFigure(gpu, "watts", 55);
            node.gpus().setFigure(gpu, "joules", 123_456);
        }
        node.gpus().addProcess(1, node.user("sleep", "600").start().pid());
        node.gpus().setFigure(2, "ecc", 1);
        node.start();
        mom.submit("7.head", "nodes=1:ppn=1:gpus=1", "n1")
                .named(JobSummaryIT.NAME)
                .start();
        Path metrics = Scratch.write(
                node.dir().resolve("metrics"), web.awaitMetrics("job_id=\"7.head\"", "leased_seconds_total"));
        node.admin("sh", "-c", program("promtool") + " check metrics <" + metrics)
                .succeed();

        int port = Web.freePort();
        Path config = Scratch.write(node.dir().resolve("prometheus.yml"), """
                global: {scrape_interval: 1s, evaluation_interval: 1s}
                rule_files: [%s]
                scrape_configs: [{job_name: gpulease, static_configs: [{targets: ["127.0.0.1:%s"]}]}]
                """.formatted(ALERTS, web.port()));
        node.admin(
                        prometheus,
                        "--config.file=" + config,
                        "--storage.tsdb.path=tsdb",
                        "--web.listen-address=127.0.0.1:" + port)
                .start();
        Eventually.holds(() -> assertThat(query(port, "ALERTS"))
                .extracting(labels -> labels.get("alertname") + " " + labels.get("gpu") + " " + labels.get("user"))
                .containsExactlyInAnyOrder(
                        "GpuLeaseIdle 0 " + Launch.USER, "GpuUsedWithoutLease 1 " + Launch.USER, "GpuFailed 2 null"));
        assertThat(query(port, "(gpulease_gpu_power_watts == 55) * on (uuid) group_right gpulease_gpu_lease_info"))
                .extracting(labels -> labels.get("uuid") + " " + labels.get("job_id") + " " + labels.get("job_name"))
                .containsExactly(StandIn.uuid(0) + " 7.head " + JobSummaryIT.SHOWN);
        assertThat(query(port, "gpulease_gpu_energy_joules_total == 123456")).hasSize(2);
    }

    /** The labels of each series. */
    static List<Map<?, ?>> query(int port, String expression) throws IOException {
        var response = Web.send("GET", port, "/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8));
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        var data = (Map<?, ?>) requireNonNull(JSON.std.mapFrom(response.body()).get("data"));
        return ((List<?>) requireNonNull(data.get("result")))
                .stream()
                        .<Map<?, ?>>map(series -> (Map<?, ?>) ((Map<?, ?>) series).get("metric"))
                        .toList();
    }

    @Test
    void promtoolAcceptsTheAlertsAndTheyFireOnlyWhenTheyShould() {
        Launch.of("cp", ALERTS, Tree.fixture("prometheus/alerts-test.yml"), node.dir())
                .succeed();
        node.admin(program("promtool"), "check", "rules", ALERTS).succeed();
        node.admin(program("promtool"), "test", "rules", "alerts-test.yml").succeed();
    }

    /** Every reading of a GPU gets its compute mode, and only the poll's, every 4 s, gets its utilisation too. */
    @Test
    void aScrapeCallsNoDriverAndAGrantReadsNoActivity() {
        var web = new Web(node);
        node.gpus().logCalls();
        node.start();
        node.awaitClean();
        awaitPoll(web, 70);
        long began = System.nanoTime();
        long polled = Collections.frequency(node.gpus().calls(), UTILISATION);
        long others = readingsBesidePolls();
        awaitPoll(web, 71);
        Eventually.holds(() -> assertThat(readingsBesidePolls()).isLessThanOrEqualTo(others));

        node.bash("for i in {1..20}; do gpulease run -n 3 -- true || exit; done")
                .succeed();
        long polls = (Collections.frequency(node.gpus().calls(), UTILISATION) - polled) / 3;
        assertThat(polls)
                .isBetween(1L, 1 + Duration.ofNanos(System.nanoTime() - began).toSeconds() / 4);
    }

    /** It is too high while a poll is under way. */
    long readingsBesidePolls() {
        List<String> calls = node.gpus().calls();
        return (long) Collections.frequency(calls, "nvmlDeviceGetComputeMode")
                - Collections.frequency(calls, UTILISATION);
    }

    /** Scrapes all the while. */
    void awaitPoll(Web web, int watts) {
        IntStream.range(0, 3).forEach(gpu -> node.gpus().setFigure(gpu, "watts", watts));
        web.awaitMetrics(IntStream.range(0, 3)
                .mapToObj(gpu -> StandIn.uuid(gpu) + "\"} " + watts + ".0")
                .toArray(String[]::new));
    }

    @Test
    void aTakenPortAndStalledClientsStopNoGrantAndTheServerOnlyReads() throws IOException {
        var web = new Web(node);
        try (var squatter = new ServerSocket(web.port(), 1, InetAddress.getLoopbackAddress())) {
            node.start().daemon().awaitErr("cannot listen on 127.0.0.1:" + squatter.getLocalPort());
            assertThat(node.bash("gpu-free").succeed()).isEqualTo("0");
        }
        assertThat(web.metrics()).contains("gpulease_driver_up 1");
        assertThat(Web.send("HEAD", web.port(), "/metrics?x=1").statusCode()).isEqualTo(200);
        assertThat(Web.send("POST", web.port(), "/metrics").statusCode()).isEqualTo(405);
        assertThat(Web.send("GET", web.port(), "/metrics/x").statusCode()).isEqualTo(404);

        List<Socket> stalled = new ArrayList<>();
        try {
            while (stalled.size() < 100) {
                stalled.add(new Socket(InetAddress.getLoopbackAddress(), web.port()));
                stalled.get(stalled.size() - 1).getOutputStream().write("GET /met".getBytes(UTF_8));
            }
            assertThat(node.bash("gpu-free").succeed()).isEqualTo("0");
            assertThat(web.metrics()).contains("gpulease_driver_up 1");
            stalled.get(0).setSoTimeout(60_000);
            assertThat(stalled.get(0).getInputStream().read())
                    .as("it is cut off")
                    .isEqualTo(-1);
        } finally {
            for (Socket socket : stalled) {
                socket.close();
            }
        }
    }

    @Test
    void withoutTheSettingNoneOfItIsLoadedAndAWrongOneIsExplained() {
        Path classes = node.dir().resolve("classes");
        node.start(launch -> launch.env("JAVA_TOOL_OPTIONS", "-Xlog:class+load:file=" + classes));
        node.bash("gpulease run -- gpulease usage").succeed();
        assertThat(Scratch.read(classes).lines())
                .anyMatch(line -> line.contains("org.gpulease.monitoring.history.Rows"))
                .noneMatch(
                        line -> line.matches(".* (io.prometheus|sun.net.httpserver|org.gpulease.monitoring.web)\\..*"));
        Result refused = node.admin("gpuleased", "--config", "/dev/null", "--http", "15013")
                .run();
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.err()).contains("not HOST:PORT", "localhost:15013");
    }
}
