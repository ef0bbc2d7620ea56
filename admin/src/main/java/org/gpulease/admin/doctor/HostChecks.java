package org.gpulease.admin.doctor;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.gpulease.batch.doctor.DoctorRun.ifAny;

import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.gpulease.api.config.Settings;
import org.gpulease.api.config.Tool;
import org.gpulease.batch.Installation;
import org.gpulease.batch.Programs;
import org.gpulease.batch.doctor.BatchChecks;
import org.gpulease.batch.doctor.Check;
import org.gpulease.batch.doctor.DoctorRun;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.doctor.Member;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Reading;
import org.gpulease.node.os.OwnProcess;
import org.gpulease.peer.MungeClient;
import org.gpulease.server.ssh.LoginHook;
import org.gpulease.server.threads.Threads;

/** Chooses the checks that apply to a host, and gives them what they share. */
final class HostChecks implements DoctorRun {
    private static final Finding HUNG_MUNGE = Finding.fail("munged does not answer", "systemctl restart munge");
    private static final Finding HUNG_PEERS =
            Finding.fail("the daemons could not be asked in time", "gpuleased doctor --timeout 120");

    private final Settings settings;
    private final List<BatchChecks> systems;
    private final String name;
    private final boolean cluster;
    private final Path tree = Installation.tree();
    private final DaemonCheck daemon;
    private final CheckRunner runner;
    private final CompletableFuture<Map<Gpu, Reading>> gpus;

    HostChecks(Settings settings, List<BatchChecks> systems, Tool.Gpus driver, CheckRunner runner, boolean cluster)
            throws IOException {
        this.cluster = cluster;
        this.settings = settings;
        this.systems = systems;
        this.runner = runner;
        name = settings.ownName();
        daemon = new DaemonCheck(settings.runDir.toAbsolutePath(), tree);
        // Doctor changes nothing, and opening simulated GPUs would make files.
        gpus = settings.simulate.isPresent() ? failedFuture(new CancellationException()) : runner.begin(driver::read);
    }

    @Override
    public <T> CompletableFuture<T> begin(Supplier<T> work) {
        return runner.begin(work);
    }

    @Override
    public String hostName() {
        return name;
    }

    List<Check> all() {
        List<Check> checks = new ArrayList<>(ofGpus());
        if (OwnProcess.isRoot()) {
            checks.addAll(ofCluster());
            checks.add(new Check("ssh", HostChecks::loginHook)
                    .onlyIf(() -> settings.fence && runsJobs() && needsDaemon()));
            var commands = new Programs(Optional.of(Path.of("/usr/sbin")));
            checks.add(new Check("selinux", new SelinuxCheck(SelinuxCheck.SWITCH, commands, tree)::run));
        }
        var path = new PathCheck(tree.resolve("bin/gpu-free"));
        checks.add(new Check("path", () -> path.run(System.getenv().getOrDefault("PATH", ""))));
        return checks;
    }

    private static List<Finding> loginHook() {
        List<Finding> faults = LoginHook.faults();
        return LoginHook.pamFiles().isEmpty()
                ? faults
                : Finding.orOk(faults, "connections that come from a job join its fence");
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
                new Check("modes", daemon::modeRights, DaemonCheck.HUNG).onlyIf(this::setsModes),
                new Check("fence", new FenceCheck(settings)::run).onlyIf(() -> runsJobs() && mayHaveGpus()));
    }

    @Override
    public Optional<List<Gpu>> gpus() {
        return ifAny(gpus).map(found -> List.copyOf(found.keySet()));
    }

    private Optional<Integer> gpuCount() {
        return ifAny(gpus).map(Map::size);
    }

    /** Unless the driver says that there is no GPU, there may be one. */
    private boolean mayHaveGpus() {
        return gpuCount().orElse(1) > 0;
    }

    @Override
    public boolean needsDaemon() {
        return systems.stream().anyMatch(BatchChecks::isSetUp) || mayHaveGpus();
    }

    private boolean runsJobs() {
        return systems.stream().anyMatch(BatchChecks::runsJobs);
    }

    private boolean setsModes() {
        return (settings.modeFor(1).isPresent() || settings.modeFor(2).isPresent())
                && settings.simulate.isEmpty()
                && mayHaveGpus();
    }

    private List<Check> ofCluster() {
        List<BatchChecks> here = systems.stream().filter(BatchChecks::isHere).toList();
        List<BatchChecks.Report> reports = (here.isEmpty() && cluster ? systems.subList(0, 1) : here)
                .stream().map(system -> system.begin(this)).toList();
        List<Check> checks = new ArrayList<>();
        reports.forEach(report -> checks.addAll(report.checks()));
        if (runsJobs() || cluster) {
            checks.addAll(ofPeers(reports));
        }
        return checks;
    }

    private List<Check> ofPeers(List<BatchChecks.Report> reports) {
        BooleanSupplier hasPeers = () -> cluster
                || reports.stream().anyMatch(report -> report.needsPeers().getAsBoolean());
        CompletableFuture<Optional<Finding>> mungeFault = runner.begin(() -> PeerCheck.munge(settings.mungeSocket));
        var peers = new PeerCheck(
                new MungeClient(settings.peerPort, settings.mungeSocket, Threads.elastic("peer-exchange")),
                settings.peerPort,
                InstantSource.system());
        BooleanSupplier canSend = () -> hasPeers.getAsBoolean()
                && ifAny(mungeFault).filter(Optional::isEmpty).isPresent();
        Finding mungeWorks = Finding.ok("munged makes and accepts credentials");
        return List.of(
                new Check("munge", () -> List.of(mungeFault.join().orElse(mungeWorks)), HUNG_MUNGE).onlyIf(hasPeers),
                new Check("port", () -> peers.own(name), HUNG_PEERS)
                        .onlyIf(() -> runsJobs()
                                && canSend.getAsBoolean()
                                && daemon.listener().isPresent()),
                new Check("cluster", () -> peers.cluster(members(reports)), HUNG_PEERS)
                        .onlyIf(() -> cluster && canSend.getAsBoolean()));
    }

    /** A host that several batch systems have is asked once. */
    private static List<Member> members(List<BatchChecks.Report> reports) {
        Map<String, Member> byName = new LinkedHashMap<>();
        reports.forEach(report -> report.members().get().forEach(member -> byName.putIfAbsent(member.name(), member)));
        return List.copyOf(byName.values());
    }
}
