package org.gpulease.torque.doctor;

import static org.gpulease.batch.doctor.DoctorRun.ifAny;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.api.config.Settings;
import org.gpulease.batch.Installation;
import org.gpulease.batch.doctor.BatchChecks;
import org.gpulease.batch.doctor.Check;
import org.gpulease.batch.doctor.DoctorRun;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.batch.doctor.Member;
import org.gpulease.torque.site.TorqueHost;

/** Torque's and Maui's part in doctor. */
public final class TorqueDiagnosis implements BatchChecks {
    private final TorqueHost host;
    private final boolean isNode;
    private final Path runDir;

    public TorqueDiagnosis(Settings settings) {
        host = TorqueHost.find(settings);
        isNode = host.isNode();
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
            throw new Failure(
                    ExitCode.FAILED, "this is the head, but pbs_server is not running; systemctl start pbs_server");
        }
        return host.roles("a Torque node");
    }

    @Override
    public boolean isSetUp() {
        return isNode && new Scripts(Installation.tree()).reaches(host.momPriv().resolve("prologue"), "prologue");
    }

    @Override
    public Report begin(DoctorRun shared) {
        CompletableFuture<ServerView> server = shared.begin(() -> ServerView.read(host.torque()));
        var torque = new TorqueChecks(host, shared.hostName(), runDir, () -> ifAny(server));
        BooleanSupplier servesJobs = () -> isNode && shared.needsDaemon();
        List<Check> checks = new ArrayList<>();
        checks.add(new Check("torque", () -> membership(server.join(), shared.hostName()), TorqueChecks.HUNG_SERVER));
        torque.ofNode().forEach(check -> checks.add(check.onlyIf(servesJobs)));
        if (host.isHead()) {
            checks.addAll(torque.ofHead());
        }
        Supplier<List<Member>> members = () -> ifAny(server).map(ServerView::nodes).orElse(List.of()).stream()
                .map(node -> new Member("Torque", node.name(), node.isUp(), node.isReady() || node.declaredGpus() > 0))
                .toList();
        // The only node of a cluster has nobody to talk to.
        return new Report(
                checks,
                members,
                () -> servesJobs.getAsBoolean() && members.get().size() != 1);
    }

    private List<Finding> membership(ServerView view, String name) {
        return List.of(
                isNode && view.node(name).isEmpty()
                        ? Finding.fail(
                                "pbsnodes lists no node named " + name,
                                "set node-name in " + ConfigFile.DEFAULT + " to this node's name in 'pbsnodes -l all'")
                        : Finding.ok("pbs_server answers"));
    }
}
