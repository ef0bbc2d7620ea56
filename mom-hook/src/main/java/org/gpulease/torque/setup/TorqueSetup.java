package org.gpulease.torque.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.gpulease.api.Failure;
import org.gpulease.batch.Disk;
import org.gpulease.batch.setup.BatchSetup;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.batch.setup.SetupRun;
import org.gpulease.batch.setup.SystemService;
import org.gpulease.torque.site.TorqueHost;

/** Torque's and Maui's part in set-up: the node, then the head. */
public final class TorqueSetup implements BatchSetup {
    /** On the PATH of a systemd service, and among the places where the prologue looks for qalter. */
    private static final Set<Path> ON_PATH = Set.of(Path.of("/usr/bin"), Path.of("/usr/local/bin"));

    private static final String TORQUE_BIN = "torque-bin";

    private final SetupRun run;
    private final boolean withoutMaui;
    private final TorqueHost host;
    private final Path torqueBinFile;

    public TorqueSetup(SetupRun run, boolean withoutMaui) {
        this.run = run;
        this.withoutMaui = withoutMaui;
        host = TorqueHost.find(run.settings());
        torqueBinFile = run.stored().dir().resolve(TORQUE_BIN);
    }

    @Override
    public List<String> roles() {
        if (host.isStoppedHead()) {
            throw new Failure("this is the head, but pbs_server is not running; start it first");
        }
        return host.roles("a node");
    }

    @Override
    public boolean runsJobs() {
        return host.isNode();
    }

    @Override
    public Map<String, String> foundSettings() {
        Map<String, String> values = new TreeMap<>();
        unusual(host.torqueBin()).ifPresent(bin -> values.put("--torque-bin", bin.toString()));
        unusual(host.mauiBin())
                .filter(bin -> host.needsGate())
                .ifPresent(bin -> values.put("--maui-bin", bin.toString()));
        if (host.isNode() && !host.torqueHome().equals(TorqueHost.USUAL_TORQUE_HOME)) {
            values.put("--torque-home", host.torqueHome().toString());
        }
        return values;
    }

    private static Optional<Path> unusual(Optional<Path> bin) {
        return bin.map(Path::toAbsolutePath).filter(path -> !ON_PATH.contains(path));
    }

    @Override
    public void plan(SetupPlan plan, boolean settingsChanged) throws IOException {
        if (host.isNode()) {
            planTorqueBinFile(plan);
            if (run.settings().fence) {
                new MomDropIn(host, run.journal()).plan(plan);
            }
            node().plan(plan, run.daemon(), run.gpus(), withoutMaui);
        }
        if (host.isHead()) {
            HeadSetup head = head();
            boolean changesOwnNode = host.isNode() && !plan.isEmpty();
            head.plan(plan, settingsChanged);
            if (changesOwnNode) {
                head.planOwnNode(plan, run.daemon());
            }
        }
    }

    private void planTorqueBinFile(SetupPlan plan) throws IOException {
        Optional<Path> torqueBin = unusual(host.torqueBin());
        if (torqueBin.isPresent() && !Disk.exists(torqueBinFile)) {
            String name = torqueBin.get() + "\n";
            plan.quietly(() -> {
                run.journal().note(TORQUE_BIN, name);
                run.stored().makeDir();
            });
            plan.write("tell the prologue where qalter is", torqueBinFile, name);
        }
    }

    @Override
    public void planUndo(SetupPlan plan) throws IOException {
        HeadSetup head = head();
        if (head.hasTraces()) {
            head.planUndo(plan);
        }
        NodeSetup node = node();
        if (node.hasTraces()) {
            node.planUndo(plan);
        }
        new MomDropIn(host, run.journal()).planUndo(plan);
        if (run.journal().get(TORQUE_BIN).equals(Optional.of(Disk.read(torqueBinFile)))) {
            plan.add("delete " + torqueBinFile, () -> Files.delete(torqueBinFile));
        }
    }

    private NodeSetup node() throws IOException {
        return new NodeSetup(host, run.settings(), run.journal());
    }

    private HeadSetup head() throws IOException {
        return new HeadSetup(
                host, run.settings().ownName(), run.journal(), SystemService.gate(run.config(), TorqueHost.GATE_USER));
    }
}
