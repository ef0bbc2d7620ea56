package org.gpulease.gate;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.gpulease.api.Text;
import org.gpulease.torque.maui.DiskStandIn;
import org.gpulease.torque.maui.PbsNode;
import org.gpulease.torque.request.GpuRequest;
import org.gpulease.torque.request.NodeSpec;

/** All of the server's nodes at one moment, and what would fit on them. */
final class ClusterNodes {
    /** A ready node and what it offers. */
    private record ReadyNode(PbsNode node, int gpus) {}

    private final List<PbsNode> nodes;
    private final List<ReadyNode> mended;
    private final List<ReadyNode> inService;

    ClusterNodes(List<PbsNode> nodes) {
        this.nodes = List.copyOf(nodes);
        mended = offers(PbsNode::mostGpus);
        inService = offers(node -> node.capacity().inService());
    }

    private List<ReadyNode> offers(ToIntFunction<PbsNode> gpus) {
        return nodes.stream()
                .filter(PbsNode::isReady)
                .map(node -> new ReadyNode(node, gpus.applyAsInt(node)))
                .toList();
    }

    boolean hasNode(String name) {
        return nodes.stream().anyMatch(node -> node.name().equals(name));
    }

    boolean hasReadyNodes() {
        return !mended.isEmpty();
    }

    /** Whether the job would fit if every node and GPU were working and free. */
    boolean couldEverRun(GpuRequest request) {
        return fits(request, mended);
    }

    /** Whether the job would fit if the GPUs that are in service were free. */
    boolean canServe(GpuRequest request) {
        return fits(request, inService);
    }

    /** Chunks may share a node here. Maui may be stricter, and then has its own say. */
    private static boolean fits(GpuRequest request, List<ReadyNode> offers) {
        for (NodeSpec.Part part : request.nodes().parts()) {
            int gpus = DiskStandIn.gpusPerChunk(request, part);
            long chunks = offers.stream()
                    .filter(offer -> part.name().stream().allMatch(offer.node().name()::equals))
                    .filter(offer -> offer.node().properties().containsAll(part.properties()))
                    .mapToLong(offer -> Math.min(
                            offer.node().processors() / part.ppn(), gpus == 0 ? Long.MAX_VALUE : offer.gpus() / gpus))
                    .sum();
            if (chunks < part.count()) {
                return false;
            }
        }
        return true;
    }

    /** As in "4 GPUs and 16 processors". */
    String largestNode() {
        return mended.stream()
                .filter(offer -> offer.gpus() < Integer.MAX_VALUE)
                .max(Comparator.comparingInt(ReadyNode::gpus)
                        .thenComparingInt(offer -> offer.node().processors()))
                .map(offer -> Text.gpus(offer.gpus()) + " and " + offer.node().processors() + " processors")
                .orElse("not yet reported");
    }

    int readyNodes() {
        return mended.size();
    }

    /** Equal for two clusters of which {@link #couldEverRun} and {@link #canServe} give the same answers. */
    List<?> outline() {
        return nodes.stream()
                .map(node -> List.of(
                        node.name(),
                        node.processors(),
                        node.properties(),
                        node.mostGpus(),
                        node.capacity().inService()))
                .toList();
    }

    Map<String, Integer> freeGpus() {
        Map<String, Integer> free = new HashMap<>();
        mended.forEach(
                offer -> free.put(offer.node().name(), offer.node().capacity().free()));
        return free;
    }

    /** What the admin should mend for Maui to count these nodes' GPUs. */
    Optional<String> fault() {
        List<String> silent = nodes.stream()
                .filter(node -> node.isReady() && node.isUp() && node.report().isEmpty())
                .map(PbsNode::name)
                .toList();
        if (!silent.isEmpty()) {
            return Optional.of("Maui is not told the GPUs of " + String.join(", ", silent)
                    + "; give mom_priv/config there the gpulease line and no size line");
        }
        if (DiskStandIn.overflows(nodes.stream().map(PbsNode::size))) {
            return Optional.of("the nodes report more disk than Maui can add up, so it will defer jobs that must wait;"
                    + " remove the size and gpulease lines from mom_priv/config on nodes without GPUs");
        }
        return Optional.empty();
    }
}
