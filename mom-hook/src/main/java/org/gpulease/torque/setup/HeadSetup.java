package org.gpulease.torque.setup;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import org.gpulease.api.Failure;
import org.gpulease.api.FileWork;
import org.gpulease.batch.Disk;
import org.gpulease.batch.HostNames;
import org.gpulease.batch.Installation;
import org.gpulease.batch.Polling;
import org.gpulease.batch.Programs;
import org.gpulease.batch.setup.Journal;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.batch.setup.SystemService;
import org.gpulease.torque.maui.Conflicts;
import org.gpulease.torque.maui.GpuCount;
import org.gpulease.torque.maui.PbsNode;
import org.gpulease.torque.maui.TorqueXml;
import org.gpulease.torque.request.Submission;
import org.gpulease.torque.site.Operators;
import org.gpulease.torque.site.TorqueHost;

/** Tells pbs_server what the nodes that are set up have reported, starts the gate, and undoes both. */
final class HeadSetup {
    private static final String GATE = "head.gate";
    private static final String NODES = "head.nodes";
    private static final String NODES_FILE = "head.nodes-file";
    private static final String OPERATOR = "head.operator.";
    private static final String PROPERTY = "head.property.";
    private static final String GPUS = "head.gpus.";
    private static final String REMEDY =
            "check that pbs_server and trqauthd run and that torque-bin is right, and run this again";
    private static final Duration DEADLINE = Duration.ofMinutes(2);
    private static final Duration REPORT_PATIENCE = Duration.ofSeconds(10);

    private final TorqueHost host;
    private final String hostName;
    private final Journal journal;
    private final SystemService gate;
    private final GateRights rights;
    private final Programs torque;
    private final Path nodesFile;

    HeadSetup(TorqueHost host, String hostName, Journal journal, SystemService gate) {
        this.host = host;
        this.hostName = hostName;
        this.journal = journal;
        this.gate = gate;
        rights = new GateRights(host, journal);
        torque = new Programs(host.torqueBin(), DEADLINE);
        nodesFile = host.torqueHome().resolve("server_priv/nodes");
    }

    /** @param settingsChanged whether a gate that runs has yet to read them */
    void plan(SetupPlan plan, boolean settingsChanged) throws IOException {
        String server = answer("qmgr", "-c", "print server");
        List<PbsNode> nodes = nodes();
        planNodes(plan, server, nodes);
        if (host.needsGate()) {
            requireGateUser();
            planOperator(plan, server, TorqueHost.GATE_USER + "@" + hostName);
            planGate(plan, server, nodes, settingsChanged);
        }
    }

    /** For a head that the same plan sets up as a node, and that has therefore yet to report its GPUs. */
    void planOwnNode(SetupPlan plan, SystemService daemon) {
        plan.quietly(() -> {
            Polling.Condition reported = () -> nodes().stream()
                    .anyMatch(node -> HostNames.same(hostName, node.name())
                            && node.report().orElse(GpuCount.NONE).inService() > 0);
            if (daemon.isRunning() && Polling.await(REPORT_PATIENCE, reported)) {
                var later = new SetupPlan();
                planNodes(later, answer("qmgr", "-c", "print server"), nodes());
                later.carryOut();
            } else {
                plan.advise("if this host has GPUs, run setup again once gpuleased has reported them");
            }
        });
    }

    private void planNodes(SetupPlan plan, String server, List<PbsNode> nodes) {
        for (PbsNode node : nodes) {
            if (node.report().isPresent() || (!host.needsGate() && node.declaredGpus() > 0)) {
                planOperator(plan, server, "root@" + node.name());
            }
            planNode(plan, node);
        }
    }

    private void planOperator(SetupPlan plan, String server, String operator) {
        if (Operators.of(server).naming(operator).isEmpty()) {
            planQmgr(plan, "set server operators += " + operator, () -> journal.note(OPERATOR + operator));
        }
    }

    private void planNode(SetupPlan plan, PbsNode node) {
        boolean hasProperty = node.isReady();
        int reported = node.report().map(GpuCount::inService).orElse(0);
        // A GPU that has failed is not reported, so a count is never lowered.
        if (reported > node.declaredGpus()) {
            planQmgr(plan, "set node %s gpus = %d".formatted(node.name(), reported), () -> {
                noteNodes();
                journal.note(GPUS + node.name(), Integer.toString(node.declaredGpus()));
            });
        }
        // pbs_server saves a count only along with a change of properties.
        if (reported > node.declaredGpus() && hasProperty) {
            planQmgr(plan, withoutProperty(node), () -> {});
            planQmgr(plan, withProperty(node), () -> {});
        } else if (reported > 0 && !hasProperty) {
            planQmgr(plan, withProperty(node), () -> {
                noteNodes();
                journal.note(PROPERTY + node.name());
            });
        } else if (hasProperty && node.report().isEmpty() && journal.has(PROPERTY + node.name()) && isHeardFrom(node)) {
            planQmgr(plan, withoutProperty(node), () -> {});
        } else if (reported == 0 && !hasProperty && node.report().isPresent()) {
            plan.advise(node.name() + " reports no working GPU; start gpuleased there, and run this again");
        }
    }

    /** Offline or not. One that is down may only be silent for now. */
    private boolean isHeardFrom(PbsNode node) {
        return TorqueXml.read(
                        answer("pbsnodes", "-x", node.name()),
                        "Node",
                        attributes -> attributes.containsKey("status")
                                && !attributes.getOrDefault("state", "").contains("down"))
                .contains(true);
    }

    private static String withProperty(PbsNode node) {
        return "set node " + node.name() + " properties += " + Submission.READY_PROPERTY;
    }

    /** Once -= has taken a node's last property, pbs_server refuses every change to that node, even going offline. */
    private static String withoutProperty(PbsNode node) {
        return "set node " + node.name() + " properties "
                + (node.properties().size() == 1 ? "= \" \"" : "-= " + Submission.READY_PROPERTY);
    }

    /** pbs_server writes its nodes file anew after each change, without the site's comments and layout. */
    private void noteNodes() throws IOException {
        if (!journal.has(NODES)) {
            journal.note(NODES_FILE, Disk.read(nodesFile));
            journal.note(NODES, definitions());
        }
    }

    /** What the nodes file has, less the counts that set-up gave to nodes that had none. */
    private String definitions() {
        return nodes().stream()
                .map(node -> List.of(
                                node.name(),
                                node.processors(),
                                hadNoCount(node) ? 0 : node.declaredGpus(),
                                new TreeSet<>(node.properties()))
                        .toString())
                .collect(joining("\n"));
    }

    private boolean hadNoCount(PbsNode node) {
        return journal.get(GPUS + node.name()).equals(Optional.of("0"));
    }

    private void planGate(SetupPlan plan, String server, List<PbsNode> nodes, boolean settingsChanged)
            throws IOException {
        rights.plan(plan);
        Conflicts.inServer(server).forEach(conflict -> plan.advise(conflict.message()));
        if (!host.isNode() && nodes.stream().allMatch(node -> node.report().isEmpty())) {
            plan.advise("no node has reported GPUs yet, so GPU jobs are held; run gpuleased setup on the GPU nodes, and"
                    + " then here again");
        }
        if (!journal.has(GATE)) {
            plan.add("have the gate rewrite waiting GPU jobs so that Maui can count them", () -> journal.note(GATE));
        }
        gate.planCurrent(plan, settingsChanged);
    }

    private void requireGateUser() {
        if (!torque.run("id", TorqueHost.GATE_USER).succeeded()) {
            throw new Failure("the gate runs as the user %1$s, who does not exist; run useradd --system %1$s"
                    .formatted(TorqueHost.GATE_USER));
        }
    }

    boolean hasTraces() {
        return !journal.under("head.").isEmpty() || !journal.under("maui.").isEmpty();
    }

    /** Only what set-up added is taken away, and only if it is still there. */
    void planUndo(SetupPlan plan) throws IOException {
        if (journal.has(GATE)) {
            gate.planStop(plan);
            plan.add("give waiting jobs their own requests back", () -> restoreRequests(plan));
        }
        rights.planUndo(plan);
        String server = answer("qmgr", "-c", "print server").replaceAll("(?md)^set server managers.*", "");
        for (String operator : journal.under(OPERATOR).keySet()) {
            Operators.of(server)
                    .naming(operator)
                    .forEach(entry -> planQmgr(plan, "set server operators -= " + entry, () -> {}));
        }
        for (PbsNode node : nodes()) {
            // A count cannot be unset, and setting it to 0 crashes pbs_server 6.1.3.
            if (hadNoCount(node)) {
                plan.advise("pbs_server cannot drop a node's gpus= while it runs; it shows those that setup gave until"
                        + " it next starts from a nodes file without them");
            } else {
                journal.get(GPUS + node.name())
                        .filter(before -> !before.equals(Integer.toString(node.declaredGpus())))
                        .ifPresent(before -> planQmgr(plan, "set node " + node.name() + " gpus = " + before, () -> {}));
            }
            if (journal.has(PROPERTY + node.name()) && node.isReady()) {
                planQmgr(plan, withoutProperty(node), () -> {});
            }
        }
        if (journal.has(NODES)) {
            plan.add("put " + nodesFile + " back as it was", () -> restoreNodesFile(plan));
        }
    }

    private void restoreRequests(SetupPlan plan) {
        List<String> arguments = new ArrayList<>(List.of("--restore", "--config", "/dev/null"));
        host.torqueBin().ifPresent(dir -> arguments.add("--torque-bin=" + dir));
        Programs.Result result = new Programs(Optional.of(Installation.tree().resolve("bin")), Duration.ofMinutes(30))
                .run("gpulease-gate", arguments);
        if (!result.succeeded()) {
            throw new Failure(result.complaint());
        }
        result.out().lines().forEach(plan::advise);
    }

    private void restoreNodesFile(SetupPlan plan) throws IOException {
        String before = journal.get(NODES_FILE).orElse("");
        if (before.isEmpty()) {
            return;
        }
        if (journal.get(NODES).equals(Optional.of(definitions()))) {
            Disk.edit(nodesFile, before);
        } else {
            Path copy = journal.stateDir().resolve("nodes.before-setup");
            Disk.create(copy, before, "rw-r--r--");
            plan.advise("the nodes have changed since set-up, so " + nodesFile + " stays as pbs_server wrote it; the"
                    + " earlier one is " + copy);
        }
    }

    private void planQmgr(SetupPlan plan, String command, FileWork noting) {
        plan.add("qmgr -c '" + command + "'", () -> {
            noting.run();
            answer("qmgr", "-c", command);
        });
    }

    private List<PbsNode> nodes() {
        return PbsNode.list(torque, "pbsnodes -x failed", REMEDY);
    }

    private String answer(String program, String... arguments) {
        return torque.run(program, arguments)
                .outOrFail(program + " " + String.join(" ", arguments) + " failed", REMEDY);
    }
}
