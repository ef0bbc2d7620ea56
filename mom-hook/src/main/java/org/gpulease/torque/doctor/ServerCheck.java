package org.gpulease.torque.doctor;

import static org.gpulease.batch.doctor.Finding.word;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.gpulease.api.Text;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.torque.maui.DiskStandIn;
import org.gpulease.torque.maui.GpuCount;
import org.gpulease.torque.maui.PbsNode;
import org.gpulease.torque.request.Submission;
import org.gpulease.torque.site.Operators;

/** What pbs_server must know of the nodes, and allow them. */
record ServerCheck(ServerView server) {
    /** Root on a node delays, holds and comments on the jobs that it refuses. */
    List<Finding> operators(List<String> nodeNames) {
        Operators operators = server.operators();
        List<Finding> faults = nodeNames.stream()
                .filter(name -> !operators.include("root", name))
                .map(name -> Finding.fail(
                        "root@" + name + " is no operator, so that node cannot delay or hold a job that it refuses",
                        addOperator("root", name)))
                .toList();
        return nodeNames.isEmpty()
                ? List.of()
                : Finding.orOk(faults, "root is an operator on " + Finding.some(nodeNames));
    }

    static String addOperator(String user, String host) {
        return "on the head: qmgr -c " + word("set server operators += " + user + "@" + host);
    }

    /** Whether Maui gets, through pbs_server, a count of each node's GPUs that it can use. */
    List<Finding> counts() {
        List<Finding> faults = new ArrayList<>();
        server.nodes().forEach(node -> count(node).ifPresent(faults::add));
        List<String> ready = server.nodes().stream()
                .filter(PbsNode::isReady)
                .map(PbsNode::name)
                .toList();
        if (ready.isEmpty()) {
            faults.add(Finding.fail(
                    "no node has the property " + Submission.READY_PROPERTY + ", so the gate holds every GPU job",
                    "gpuleased setup, on a GPU node and then here"));
        }
        if (DiskStandIn.overflows(server.nodes().stream().map(PbsNode::size))) {
            faults.add(Finding.fail(
                    "the nodes report more disk than Maui can add up, so it defers jobs that must wait",
                    "remove the size and gpulease lines from mom_priv/config on nodes without GPUs"));
        }
        return Finding.orOk(faults, "Maui counts the GPUs of " + Finding.some(ready));
    }

    /** For a node whose configuration is right: whether its count has really arrived. */
    static Optional<Finding> ownCount(PbsNode node) {
        if (node.report().isEmpty()) {
            return Optional.of(Finding.fail(
                    "pbs_server has no count of this node's GPUs",
                    "systemctl restart pbs_mom  # unless it has read its config within the last minute"));
        }
        if (node.report().get().inService() == 0) {
            return Optional.of(Finding.fail(
                    "Maui is told that this node has no GPU",
                    "systemctl restart gpuleased  # unless 'gpulease status' shows none in service"));
        }
        return node.isReady()
                ? Optional.empty()
                : Optional.of(Finding.warn(
                        "this node lacks the property " + Submission.READY_PROPERTY
                                + ", so under Maui it gets no GPU job",
                        "on the head: gpuleased setup"));
    }

    private static Optional<Finding> count(PbsNode node) {
        String name = node.name();
        int reported = node.report().map(GpuCount::inService).orElse(0);
        if (!node.isUp() || (!node.isReady() && reported == 0)) {
            return Optional.empty();
        }
        if (!node.isReady()) {
            return Optional.of(Finding.fail(
                    name + " reports GPUs but lacks the property " + Submission.READY_PROPERTY
                            + ", so it gets no GPU job",
                    "gpuleased setup"));
        }
        if (reported == 0) {
            return Optional.of(Finding.fail(name + " reports no GPUs to Maui", "on " + name + ": gpuleased doctor"));
        }
        if (reported > node.declaredGpus()) {
            return Optional.of(Finding.fail(
                    "%s has %s but pbs_server knows of %d, and qsub refuses more"
                            .formatted(name, Text.gpus(reported), node.declaredGpus()),
                    "qmgr -c " + word("set node " + name + " gpus = " + reported)));
        }
        return reported < node.declaredGpus()
                ? Optional.of(Finding.warn(
                        "%s has %d of its %s in service".formatted(name, reported, Text.gpus(node.declaredGpus())),
                        "on " + name + ": gpulease status"))
                : Optional.empty();
    }
}
