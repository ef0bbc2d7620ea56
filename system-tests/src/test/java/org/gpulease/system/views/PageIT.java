package org.gpulease.system.views;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Web;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The web page, in a real browser. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PageIT {
    private final Browser browser = new Browser();

    @AfterAll
    void stop() {
        browser.close();
    }

    /** Puts into the history ten whole half-hours in which GPU 0 was leased, and used for two fifths of the time. */
    private static TestNode withFiveHoursLeased(TestNode node) {
        long halfHour = 1_800_000;
        long first = (System.currentTimeMillis() / halfHour - 20) * halfHour;
        for (long from = first; from < first + 10 * halfHour; from += halfHour) {
            Path file = node.dir()
                    .resolve("state/usage/"
                            + Instant.ofEpochMilli(from).toString().substring(0, 10) + ".jsonl");
            Scratch.write(file, Scratch.read(file) + """
                    {"version":1,"from":%d,"to":%d,"gpu":0,"uuid":"%s","user":"user1","job":"1.head","jobName":"md",\
                    "leasedMs":1800000,"measuredMs":1800000,"usedMs":720000,"peakMiB":9000,"joules":3000}
                    """.formatted(from, from + halfHour, StandIn.uuid(0)));
        }
        return node;
    }

    private void assertNameStayedText() {
        assertThat(browser.texts(".job-name")).containsExactly(Hostile.SHOWN);
        assertThat(browser.evaluate("document.querySelectorAll('main img').length"))
                .isEqualTo("0");
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void showsANodesGpusQueueAndDayAndKeepsThemUpToDate() throws IOException {
        try (TestNode node = withFiveHoursLeased(new TestNode(5))) {
            int port = new Web(node).port();
            var mom = new PretendMom(node);
            node.gpus().setFigure(0, "utilisation", 97);
            node.gpus().addProcess(2, ProcessHandle.current().pid());
            node.gpus().setFault(4, "15");
            node.start().daemon().awaitErr("answering at");
            node.admin("gpulease", "drain", "3", "--reason", "noisy fan").succeed();
            mom.submit("7.head", "nodes=1:gpus=1", "n1").named(Hostile.NAME).start();
            Running waiter = node.bash("gpu-free -n 2").start().awaitErr("waiting");

            browser.open(port);
            Eventually.holds(() -> assertThat(browser.texts(".tile"))
                    .first()
                    .asString()
                    .contains("job 7.head", "Load 97%", "h leased"));
            assertThat(browser.texts(".state")).containsExactly("leased", "free", "busy", "drained", "failed");
            assertThat(browser.texts("#figures .figure"))
                    .startsWith("0 of 5", "1", "1")
                    .last()
                    .asString()
                    .matches("4[01]%");
            assertThat(browser.texts("#queue tr"))
                    .singleElement()
                    .asString()
                    .contains("#1", "2 GPUs", "only 1 available");
            assertThat(browser.evaluate("document.querySelector('#day .leased').getAttribute('d')"))
                    .contains("V0h1" + "V-1h1".repeat(10) + "V0h1");
            assertThat(browser.evaluate("document.querySelector('#day .used').getAttribute('d')"))
                    .contains("V0h1" + "V-0.4h1".repeat(10) + "V0h1");
            assertNameStayedText();
            assertThat(browser.evaluate(
                            "performance.getEntriesByType('resource').every(one => one.name.startsWith(origin))"))
                    .isEqualTo("true");
            assertThat(browser.evaluate("fetch('/').then(page => page.headers.get('Content-Security-Policy'))"))
                    .startsWith("default-src 'self';")
                    .doesNotContain("unsafe");

            browser.assertUsableInEveryForm("node");

            waiter.close();
            Eventually.holds(() -> assertThat(browser.texts("#figures .figure")).startsWith("1 of 5", "1", "0"));

            browser.find("#filter").sendKeys("v100 FREE");
            assertThat(browser.texts(".tile h3")).containsExactly("GPU 1");
            node.daemon().kill();
            Eventually.holds(() -> assertThat(browser.texts("#trouble"))
                    .singleElement()
                    .asString()
                    .contains("does not answer"));
        }
    }

    @Test
    void aLoginNodeOpensOnTheCluster() throws IOException {
        try (Network network = new Network("login", "n1", "n2").withMunge();
                TestNode login = new TestNode(network.host("login"), List.of());
                TestNode n1 = withFiveHoursLeased(new TestNode(network.host("n1"), StandIn.v100s(2)));
                TestNode n2 = new TestNode(network.host("n2"), List.of()).flags("--simulate", "mixed")) {
            var mom = new PretendMom(n1);
            login.flags(
                    "--simulate",
                    "none",
                    "--http",
                    "127.0.0.1:8080",
                    "--cluster-hosts",
                    "n[1-3]",
                    "--cluster-timeout",
                    60);
            for (TestNode node : List.of(login, n1, n2)) {
                node.start().daemon().awaitErr("listening for other nodes");
            }
            mom.submit("7.head", "nodes=1:gpus=1", "n1").named(Hostile.NAME).start();

            // The browser is outside the namespaces, and a socket in the file system leads in.
            int port = Web.freePort();
            login.daemon().awaitErr("answering at");
            login.admin("socat", "-d", "-d", "UNIX-LISTEN:web,fork", "TCP:127.0.0.1:8080")
                    .start()
                    .awaitErr("listening");
            try (Running door = Launch.of(
                            "socat", "-d", "-d", "TCP-LISTEN:" + port + ",bind=127.0.0.1,fork,backlog=64", "UNIX:web")
                    .in(login.dir())
                    .start()) {
                door.awaitErr("listening");
                browser.open(port);
                Eventually.holds(() -> assertThat(browser.texts(".host .past")).hasSize(2));
                assertThat(browser.texts("h1, #simulated, [aria-current]"))
                        .containsExactly("gpulease 2 of 3 hosts", "Simulated", "Cluster");
                assertThat(browser.texts(".host h3")).containsExactly("n1", "n2");
                assertThat(browser.texts(".tile")).hasSize(8);
                assertThat(browser.texts(".host .past").get(0)).matches("5(\\.1)? h leased, 2 used");
                assertThat(browser.texts("#silent div"))
                        .singleElement()
                        .asString()
                        .startsWith("n3 the host name n3 is unknown");
                assertNameStayedText();
                browser.assertUsableInEveryForm("cluster");
            }
        }
    }
}
