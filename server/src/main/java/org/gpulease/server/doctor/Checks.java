package org.gpulease.server.doctor;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.api.config.Settings;
import org.gpulease.api.config.Tool;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.node.proc.Credentials;
import org.gpulease.server.peer.MungeCourier;
import org.gpulease.torque.Installation;
import org.gpulease.torque.TorqueCommands;
import org.gpulease.torque.doctor.Check;
import org.gpulease.torque.doctor.Finding;
import org.gpulease.torque.doctor.ServerView;
import org.gpulease.torque.doctor.TorqueChecks;
import org.gpulease.torque.maui.Node;
import org.gpulease.torque.setup.Host;

/** Chooses the checks that apply to a host, and gives them what they share. */
final class Checks {
    private static final Finding HUNG_MUNGE = Finding.fail("munged does not answer", "systemctl restart munge");
    private static final Finding HUNG_PEERS =
            Finding.fail("the daemons could not be asked in time", "gpuleased doctor --timeout 120");

    private final Settings settings;
    private final Host host;
    private final String name;
    private final boolean cluster;
    private final Path tree = Installation.tree();
    private final DaemonCheck daemon;
    private final TorqueChecks torque;
    private final CompletableFuture<ServerView> server;
    private final Examination examination;
    private final CompletableFuture<Map<Gpu, Reading>> gpus;

    Checks(Settings settings, Host host, Tool.Gpus driver, Examination examination, boolean cluster)
            throws IOException {
        this.cluster = cluster;
        this.settings = settings;
        this.host = host;
        this.examination = examination;
        name = settings.ownName();
        daemon = new DaemonCheck(settings.runDir.toAbsolutePath(), tree);
        // Opening simulated GPUs would make files.
        gpus = settings.simulate.isPresent()
                ? failedFuture(new CancellationException())
                : examination.begin(driver::read);
        server = asksServer()
                ? examination.begin(() -> ServerView.read(host.torque()))
                : failedFuture(new CancellationException());
        torque = new TorqueChecks(host, name, settings.runDir.toAbsolutePath(), () -> ifAny(server));
    }

    private boolean asksServer() {
        return Credentials.isRoot() && (host.isNode() || host.isHead() || cluster);
    }

    List<Check> all() {
        List<Check> checks = new ArrayList<>(ofGpus());
        if (asksServer()) {
            checks.addAll(ofCluster());
        }
        if (Credentials.isRoot()) {
            var commands = new TorqueCommands(Optional.of(Path.of("/usr/sbin")), TorqueCommands.USUAL_DEADLINE);
            checks.add(new Check("selinux", new SelinuxCheck(SelinuxCheck.SWITCH, commands, tree)::run));
        }
        var path = new PathCheck(tree.resolve("bin/gpu-free"));
        checks.add(new Check("path", () -> path.run(System.getenv().getOrDefault("PATH", ""))));
        return checks;
    }

    private List<Check> ofGpus() {
        return List.of(
                new Check(
                        "driver",
                        () -> settings.simulate
                                .map(DriverCheck::simulated)
                                .orElseGet(() -> DriverCheck.judge(gpus.join())),
                        DriverCheck.HUNG),
                new Check("daemon", () -> daemon.answer(this::gpuCount), DaemonCheck.HUNG).onlyIf(this::needsDaemon),
                new Check("modes", daemon::modeRights, DaemonCheck.HUNG).onlyIf(this::setsModes));
    }

    private Optional<Integer> gpuCount() {
        return ifAny(gpus).map(Map::size);
    }

    /** Unless the driver says that there is no GPU, there may be one. */
    private boolean mayHaveGpus() {
        return gpuCount().orElse(1) > 0;
    }

    /** A node without GPUs needs no gpulease, unless it has been given our hooks. */
    private boolean needsDaemon() {
        return (host.isNode() && torque.isSetUp()) || mayHaveGpus();
    }

    private boolean servesJobs() {
        return host.isNode() && needsDaemon();
    }

    private boolean setsModes() {
        return (settings.modeFor(1).isPresent() || settings.modeFor(2).isPresent())
                && settings.simulate.isEmpty()
                && mayHaveGpus();
    }

    private List<Check> ofCluster() {
        List<Check> checks = new ArrayList<>();
        checks.add(new Check("torque", () -> membership(server.join()), TorqueChecks.HUNG_SERVER));
        torque.ofNode().forEach(check -> checks.add(check.onlyIf(this::servesJobs)));
        if (host.isHead()) {
            checks.addAll(torque.ofHead());
        }
        if (host.isNode() || cluster) {
            checks.addAll(ofPeers());
        }
        return checks;
    }

    private List<Finding> membership(ServerView view) {
        return List.of(
                host.isNode() && view.node(name).isEmpty()
                        ? Finding.fail(
                                "pbsnodes lists no node named " + name,
                                "set node-name in " + ConfigFile.DEFAULT + " to this node's name in 'pbsnodes -l all'")
                        : Finding.ok("pbs_server answers"));
    }

    private List<Check> ofPeers() {
        CompletableFuture<Optional<Finding>> mungeFault =
                examination.begin(() -> PeerCheck.munge(settings.mungeSocket));
        var peers = new PeerCheck(
                MungeCourier.sender(settings.peerPort, settings.mungeSocket),
                settings.peerPort,
                InstantSource.system());
        BooleanSupplier canSend =
                () -> hasPeers() && ifAny(mungeFault).filter(Optional::isEmpty).isPresent();
        Finding mungeWorks = Finding.ok("munged makes and accepts credentials");
        return List.of(
                new Check("munge", () -> List.of(mungeFault.join().orElse(mungeWorks)), HUNG_MUNGE)
                        .onlyIf(this::hasPeers),
                new Check("port", () -> peers.own(name), HUNG_PEERS)
                        .onlyIf(() -> host.isNode()
                                && canSend.getAsBoolean()
                                && daemon.listener().isPresent()),
                new Check("cluster", () -> peers.cluster(nodes()), HUNG_PEERS)
                        .onlyIf(() -> cluster && canSend.getAsBoolean()));
    }

    /** The only node of a cluster has nobody to talk to. */
    private boolean hasPeers() {
        return cluster || (servesJobs() && nodes().size() != 1);
    }

    private List<Node> nodes() {
        return ifAny(server).map(ServerView::nodes).orElse(List.of());
    }

    /** Waits for shared work. Its failure is for one check to report, and the others go without. */
    private static <T> Optional<T> ifAny(CompletableFuture<T> work) {
        return work.thenApply(Optional::of)
                .exceptionally(failed -> Optional.empty())
                .join();
    }
}
