package org.gpulease.torque.doctor;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.gpulease.api.Failure;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Installation;
import org.gpulease.batch.Programs;
import org.gpulease.batch.doctor.BatchChecks;
import org.gpulease.batch.doctor.Check;
import org.gpulease.batch.doctor.DoctorRun;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.doctor.Member;
import org.gpulease.torque.maui.Conflicts;
import org.gpulease.torque.maui.PbsNode;
import org.gpulease.torque.site.MomConfig;
import org.gpulease.torque.site.MomUnit;
import org.gpulease.torque.site.TorqueHost;

/** Torque's and Maui's part in doctor. */
public final class TorqueChecks implements BatchChecks {
    private static final Finding HUNG_SERVER =
            Finding.fail("pbs_server does not answer", "on the head: systemctl restart pbs_server");
    private static final Finding HUNG_MAUI = Finding.fail("Maui does not answer", "systemctl restart maui");

    private final TorqueHost host;
    private final boolean isNode;
    private final boolean fences;
    private final Path runDir;
    private final Scripts scripts = new Scripts(Installation.tree());

    /** Both are set by {@link #begin}, before any check runs. One check reports that pbs_server did not answer. */
    private Supplier<Optional<ServerView>> server = Optional::empty;

    private String name = "";

    public TorqueChecks(Settings settings) {
        host = TorqueHost.find(settings);
        isNode = host.isNode();
        fences = settings.fence;
        runDir = settings.runDir.toAbsolutePath();
    }

    @Override
    public boolean isHere() {
        return isNode || host.isHead();
    }

    @Override
    public boolean runsJobs() {
        return isNode;
    }

    @Override
    public List<String> roles() {
        if (host.isStoppedHead()) {
            throw new Failure("this is the head, but pbs_server is not running; systemctl start pbs_server");
        }
        return host.roles("a Torque node");
    }

    @Override
    public boolean isSetUp() {
        return isNode && scripts.reaches(host.momPriv().resolve("prologue"), "prologue");
    }

    @Override
    public Report begin(DoctorRun run) {
        CompletableFuture<ServerView> answer = run.begin(() -> ServerView.read(host.torque()));
        server = () -> DoctorRun.ifAny(answer);
        name = run.hostName();
        BooleanSupplier servesJobs = () -> isNode && run.needsDaemon();
        List<Check> checks = new ArrayList<>();
        checks.add(new Check("torque", () -> membership(answer.join()), HUNG_SERVER));
        ofNode().forEach(check -> checks.add(check.onlyIf(servesJobs)));
        if (host.isHead()) {
            checks.add(operators(this::otherGpuNodes));
        }
        if (host.needsGate()) {
            checks.addAll(ofGate());
        }
        Supplier<List<Member>> members = () -> server.get().map(ServerView::nodes).orElse(List.of()).stream()
                .map(node -> new Member("Torque", node.name(), node.isUp(), node.isReady() || node.declaredGpus() > 0))
                .toList();
        // The only node of a cluster has nobody to talk to.
        return new Report(
                checks,
                members,
                () -> servesJobs.getAsBoolean() && members.get().size() != 1);
    }

    private List<Finding> membership(ServerView view) {
        return List.of(
                isNode && view.node(name).isEmpty()
                        ? Finding.fail(
                                "pbsnodes lists no node named " + name,
                                "set node-name in " + ConfigFile.DEFAULT + " to this node's name in 'pbsnodes -l all'")
                        : Finding.ok("pbs_server answers"));
    }

    private List<Check> ofNode() {
        return List.of(
                new Check("torque", this::momProcess),
                new Check("hooks", () -> new HookCheck(host.momPriv(), host.momConfig(), scripts, runDir).run()),
                new Check("starter", () -> mom().starter()),
                new Check("systemd", this::momUnit).onlyIf(() -> fences),
                new Check("capacity", this::capacity, HUNG_SERVER),
                // Root on the server's own host needs no entry.
                operators(view -> host.isHead()
                        ? List.of()
                        : List.of(view.node(name).map(PbsNode::name).orElse(name))));
    }

    private List<Finding> momProcess() {
        return host.mom().isPresent()
                ? List.of()
                : List.of(Finding.fail("pbs_mom is not running", "systemctl start pbs_mom"));
    }

    private List<Finding> momUnit() throws IOException {
        return MomUnit.find(host).stream()
                .map(unit -> unit.delegates()
                        ? Finding.ok(unit.name() + " has Delegate=yes, so jobs stay in their fences")
                        : Finding.warn(
                                unit.name() + " lacks Delegate=yes, so a reload may take jobs out of their fences",
                                "gpuleased setup"))
                .toList();
    }

    private MomCheck mom() throws IOException {
        return new MomCheck(host, host.momConfig(), scripts);
    }

    /** A node cannot see which scheduler runs, so it goes by the signs of the gate. */
    private List<Finding> capacity() throws IOException {
        Optional<PbsNode> own = server.get().flatMap(view -> view.node(name));
        if (host.momConfig().value(MomConfig.CAPACITY).isEmpty()
                && own.filter(PbsNode::isReady).isEmpty()) {
            return List.of();
        }
        List<Finding> faults = mom().capacity();
        if (faults.isEmpty()) {
            faults = own.filter(PbsNode::isUp).flatMap(ServerCheck::ownCount).stream()
                    .toList();
        }
        return Finding.orOk(faults, "pbs_mom reports this node's GPUs for Maui");
    }

    private Check operators(Function<ServerView, List<String>> nodeNames) {
        return onServer("operators", view -> new ServerCheck(view).operators(nodeNames.apply(view)));
    }

    private List<String> otherGpuNodes(ServerView view) {
        Optional<PbsNode> own = view.node(name);
        return view.nodes().stream()
                .filter(node -> (node.isReady() || node.report().isPresent()) && !own.equals(Optional.of(node)))
                .map(PbsNode::name)
                .toList();
    }

    private List<Check> ofGate() {
        GateCheck gate = GateCheck.find();
        var maui = new Programs(host.mauiBin());
        return List.of(
                new Check("gate", gate::process),
                onServer("gate", view -> gate.torqueRights(view, name)),
                new Check("maui", () -> gate.mauiRights(maui), HUNG_MAUI),
                new Check("maui", this::mauiSettings),
                onServer("queues", view -> findings(Conflicts.inServer(view.printed()), "no queue or server setting")),
                onServer("nodes", view -> new ServerCheck(view).counts()));
    }

    private List<Finding> mauiSettings() throws IOException {
        Optional<Path> file = host.mauiHome().map(home -> home.resolve("maui.cfg"));
        return file.isEmpty()
                ? List.of(Finding.warn(
                        "maui.cfg was not found, so it is not checked", "MAUIHOMEDIR=DIR gpuleased doctor"))
                : findings(Conflicts.inMaui(file.get()), "nothing in " + file.get());
    }

    private static List<Finding> findings(List<Finding> conflicts, String none) {
        return Finding.orOk(conflicts, none + " upsets the count of GPUs");
    }

    private Check onServer(String topic, Function<ServerView, List<Finding>> judge) {
        return new Check(topic, () -> server.get().map(judge).orElse(List.of()), HUNG_SERVER);
    }
}
