package org.gpulease.system.views;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.api.ClusterReport;
import org.gpulease.api.NodeReport;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** {@code gpulease nodes}, for an ordinary user on a login node, over real MUNGE. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class NodesIT {
    private final Network network = new Network("login", "n1", "n2", "off", "hung").withMunge();
    private final TestNode n1 = new TestNode(network.host("n1"), StandIn.v100s(2));
    private final TestNode n2 = new TestNode(network.host("n2"), List.of()).flags("--simulate", "4xA100");
    private final PretendMom mom = new PretendMom(n1);

    @BeforeAll
    void start() {
        for (TestNode node : List.of(n1, n2)) {
            node.start().daemon().awaitErr("listening for other nodes");
        }
        mom.submit("7.head", "nodes=1:gpus=1", "n1").named(Hostile.NAME).start();
    }

    @AfterAll
    void stop() {
        try (network;
                n1) {
            n2.close();
        }
    }

    private TestNode login(Object... flags) {
        return new TestNode(network.host("login"), List.of())
                .flags("--simulate", "none")
                .flags(flags);
    }

    /** Gives the node a pbsnodes that notes its calls and then runs the script. */
    private static TestNode withPbsnodes(TestNode node, String script) {
        Scratch.script(node.dir().resolve("bin/pbsnodes"), "#!/bin/sh\necho \"$*\" >>\"$0.calls\"\n" + script);
        return node.flags("--torque-bin", node.dir().resolve("bin"));
    }

    private Running listenAndSayNothing() {
        return network.host("hung")
                .launch("socat", "-d", "-d", "-u", "TCP-LISTEN:15012,fork,reuseaddr", "/dev/null")
                .start()
                .awaitErr("listening");
    }

    private static Launch nodes(TestNode from, String options) {
        return from.bash("gpulease nodes " + options);
    }

    private static ClusterReport parse(String json) {
        try {
            return JSON.std.beanFrom(ClusterReport.class, json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void showsAndFiltersTheHostsOfASetting() {
        try (TestNode login = login("--cluster-hosts", "login,n[1-2],N1", "--cluster-timeout", 60)
                .start()) {
            Map<String, Running> calls = new HashMap<>();
            for (String options :
                    List.of("", "--json", "--free", "--model v100", "--min-memory 32G", "--min-capability 9", "n1")) {
                calls.put(options, nodes(login, options).start());
            }
            Function<String, Result> result =
                    options -> requireNonNull(calls.get(options)).finish();

            Hostile.assertStaysTextIn(result.apply("").out());
            assertThat(result.apply("").lines())
                    .allMatch(line -> line.length() <= 80)
                    .containsSubsequence("n1", "n2, simulated (4xA100)")
                    .endsWith("3 of 3 hosts answered", "6 GPUs: 5 available, 1 leased");
            ClusterReport cluster = parse(result.apply("--json").out());
            assertThat(cluster.nodes()).extracting(NodeReport::node).containsExactly("login", "n1", "n2");
            assertThat(cluster.nodes().get(1).gpus().get(0).leases().get(0).jobName())
                    .isEqualTo(Hostile.SHOWN);
            assertThat(result.apply("--free").out())
                    .contains("5 GPUs: 5 available\n")
                    .doesNotContain("7.head");
            assertThat(result.apply("--model v100").out())
                    .contains("2 GPUs: 1 available, 1 leased\n")
                    .doesNotContain("n2");
            assertThat(result.apply("--min-memory 32G").out())
                    .contains("4 GPUs: 4 available\n")
                    .doesNotContain("n1");
            assertThat(result.apply("--min-capability 9").lines())
                    .containsExactly("3 of 3 hosts answered", "0 GPUs: 0 available");
            assertThat(result.apply("--min-capability 9").err()).contains("GPUs matches these options");
            assertThat(result.apply("n1").status()).as("a user names no host").isEqualTo(2);
        }
    }

    /** The live hosts are 195 names of two daemons. */
    @Test
    void accountsForEachOfTwoHundredHostsThoughFiveAreDead() {
        List<String> live =
                IntStream.range(0, 195).mapToObj(number -> "g" + number).toList();
        List<String> dead = List.of("off", "off-too", "hung", "unplugged", "unheard-of");
        String aliases = IntStream.range(0, live.size())
                .mapToObj(number -> "10.77.0." + (2 + number % 2) + " " + live.get(number) + "\n")
                .collect(joining("", "10.77.0.4 off-too\n10.77.0.99 unplugged\n", ""));
        network.host("login")
                .launch("sh", "-c", "printf %s \"$0\" >>/etc/hosts", aliases)
                .succeed();
        String xml = Stream.concat(dead.stream(), live.stream())
                .map(name -> "<Node><name>" + name + "</name><state>free</state></Node>")
                .collect(joining("", "<Data>", "</Data>"));
        try (Running hung = listenAndSayNothing();
                TestNode login = withPbsnodes(login("--cluster-timeout", 8), "echo '" + xml + "'")
                        .start()) {
            Running table = nodes(login, "").start();
            ClusterReport cluster = parse(nodes(login, "--json").succeed());

            assertThat(cluster.nodes()).extracting(NodeReport::node).containsExactlyElementsOf(live);
            assertThat(cluster.unanswered())
                    .extracting(ClusterReport.Silence::node)
                    .containsExactlyElementsOf(dead);
            assertThat(cluster.unanswered().get(0).reason()).contains("Connection refused");
            assertThat(cluster.unanswered().get(2).reason()).contains("no answer in 8000 ms");
            assertThat(cluster.unanswered().get(4).reason()).contains("is unknown");
            assertThat(table.succeed().lines())
                    .contains("No answer from off, off-too")
                    .endsWith("195 of 200 hosts answered", "584 GPUs: 486 available, 98 leased");
            assertThat(Scratch.read(login.dir().resolve("bin/pbsnodes.calls"))).isEqualTo("-x\n");
            assertThat(hung.err()).contains("accepting connection");
        }
    }

    @Test
    void showsItsOwnGpusAndSaysWhyWhenTheHostsCannotBeListed() {
        try (TestNode alone = withPbsnodes(new TestNode(1), "echo 'cannot connect to server' >&2; exit 1")
                .start()) {
            Result result = nodes(alone, "").run();
            assertThat(result.status()).isEqualTo(1);
            assertThat(result.lines()).endsWith("1 of 1 host answered", "1 GPU: 1 available");
            assertThat(result.err()).contains("cannot connect to server", "cluster-hosts");
        }
    }

    @Test
    void aUsersManyCallsReachAHostOnceAndOneTooManyIsRefused() {
        try (Running hung = listenAndSayNothing();
                TestNode login = login("--cluster-hosts", "hung", "--cluster-timeout", 600)
                        .start()) {
            List<Running> calls =
                    Stream.generate(() -> nodes(login, "").start()).limit(17).toList();
            Eventually.holds(() -> assertThat(calls)
                    .filteredOn(call -> !call.isAlive())
                    .singleElement()
                    .satisfies(call -> {
                        assertThat(call.finish().status()).isEqualTo(75);
                        assertThat(call.err()).contains("16 calls");
                    }));
            assertThat(hung.awaitErr("accepting connection").err()).containsOnlyOnce("accepting connection");
        }
    }
}
