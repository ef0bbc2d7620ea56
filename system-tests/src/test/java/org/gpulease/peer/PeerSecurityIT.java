package org.gpulease.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.peer.HandMadeExchange.payload;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.gpulease.api.config.Settings;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Real daemons and munged on two hosts, at the default port. It is in the peer package to speak its frames. */
@Timeout(180)
class PeerSecurityIT {
    private static final int PORT = new Settings().peerPort;
    private static final String LISTENING = "listening for other nodes";

    private Network network;
    private TestNode n1;
    private TestNode n10;

    @BeforeEach
    void makeHosts() {
        network = new Network("n1", "n10");
        n1 = new TestNode(network.host("n1"), StandIn.v100s(1));
        n10 = new TestNode(network.host("n10"), StandIn.v100s(1));
    }

    @AfterEach
    void cleanUp() {
        Stream.of(n1, n10).filter(Objects::nonNull).forEach(TestNode::close);
        Optional.ofNullable(network).ifPresent(Network::close);
    }

    @Test
    void onlyRootsFreshMessageForThisHostIsAccepted() throws Exception {
        network.withMunge();
        n10.start().daemon().awaitErr(LISTENING);
        n1.admin("socat", "-d", "-d", "UNIX-LISTEN:to-n10,fork", "TCP:n10:" + PORT)
                .start()
                .awaitErr("listening");

        var recorded = new AtomicReference<String>();
        assertThat(verdict(greeting -> recorded.updateAndGet(none -> sealed("root", "n10", greeting))))
                .startsWith("accepted");
        assertThat(verdict(greeting -> recorded.get()))
                .as("replayed")
                .startsWith("refused")
                .contains("recorded");
        n10.daemon().awaitErr("refused a message from 10.77.0.1");

        assertThat(verdict(greeting -> sealed("root", "10.77.0.2", greeting)))
                .as("by address")
                .startsWith("accepted");
        for (String other : List.of("n1", "10.77.0.1", "localhost")) {
            assertThat(verdict(greeting -> sealed("root", other, greeting)))
                    .startsWith("refused: it is addressed to " + other + ",");
        }
        assertThat(verdict(greeting -> sealed(Launch.USER, "n10", greeting)))
                .startsWith("refused")
                .contains("not from root");

        assertThat(verdict(greeting -> payload("REQUEST", "n10", greeting, "{}")))
                .as("unsealed")
                .startsWith("refused");
        Path socket = n1.dir().resolve("other-cluster");
        Running other = Network.startMunged(n1.host(), socket, "the key of some other cluster's munged");
        try (other) {
            assertThat(verdict(greeting -> sealed("root", "n10", greeting, "--socket", socket)))
                    .startsWith("refused")
                    .contains("same MUNGE key");
        }
        n10.awaitClean();
    }

    @Test
    void aNodeServesAloneUntilMungedAnswersAndItsPortIsFree() {
        var mom = new PretendMom(n1, n10);
        network.startMunge("n1");
        n1.start();
        n10.start().daemon().awaitErr("start munged");
        assertThat(n10.admin("ss", "--no-header", "--tcp", "--listening").succeed())
                .isEmpty();
        assertThat(n10.bash("gpu-free").succeed()).isEqualTo("0");

        PretendJob early = mom.submit("1.head", "nodes=2:gpus=1", "n1", "n10");
        Result refused = early.prologue();
        assertThat(refused.status()).as("%s", refused).isEqualTo(2);
        assertThat(refused.err()).contains("cannot reach gpuleased on n10", "munged");
        early.vanish();

        Running squatter = n10.user("socat", "-d", "-d", "TCP-LISTEN:" + PORT + ",fork,reuseaddr", "/dev/null")
                .start()
                .awaitErr("listening");
        network.startMunge("n10");
        n10.daemon().awaitErr("cannot listen on TCP port " + PORT);
        assertThat(n10.bash("gpu-free").succeed()).isEqualTo("0");
        squatter.close();
        n10.daemon().awaitErr(LISTENING);
        assertThat(n10.daemon().err()).containsOnlyOnce("MUNGE says").containsOnlyOnce("cannot listen");

        n10.awaitClean();
        PretendJob job = mom.submit("2.head", "nodes=2:gpus=1", "n1", "n10").start();
        assertThat(job.gpuFile()).containsExactly("n1-gpu0", "n10-gpu0");
        job.end();
        n1.awaitClean();
        n10.awaitClean();
    }

    /** What n10 makes of a message from n1, whose credential is made from n10's greeting. */
    private String verdict(UnaryOperator<String> credential) throws IOException, RejectedException {
        try (var exchange =
                HandMadeExchange.with(UnixDomainSocketAddress.of(n1.dir().resolve("to-n10")))) {
            return exchange.request(credential.apply(exchange.read()), "{}");
        }
    }

    private String sealed(String user, String recipient, String greeting, Object... options) {
        Stream<Object> command = Stream.of("munge", "--string", payload("REQUEST", recipient, greeting, "{}"));
        return n1.admin(Stream.concat(command, Stream.of(options)).toArray())
                .as(user)
                .succeed();
    }
}
