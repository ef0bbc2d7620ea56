package org.gpulease.api;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What the cluster's hosts said. Each host is in one of the two lists. Its JSON is that of {@code nodes --json}.
 *
 * @param hostsFault why the hosts could not be listed, which leaves only this one
 */
public record ClusterReport(
        @Nullable String hostsFault, List<NodeReport> nodes, List<Silence> unanswered, Totals totals) {
    /** A host that gave no answer, with cause and remedy. */
    public record Silence(String node, String reason) {}

    /**
     * The hosts that were asked, and the GPUs and waiters of the nodes that are listed.
     *
     * @param available those of the free that are not kept for a waiter
     */
    public record Totals(
            int hosts,
            int answered,
            int gpus,
            int available,
            int free,
            int leased,
            int busy,
            int drained,
            int failed,
            int waiting) {
        public static Totals of(int hosts, int answered, List<NodeReport> nodes) {
            List<NodeReport.Card> gpus =
                    nodes.stream().flatMap(node -> node.gpus().stream()).toList();
            Map<String, Integer> states = new HashMap<>();
            gpus.forEach(gpu -> states.merge(gpu.state(), 1, Integer::sum));
            return new Totals(
                    hosts,
                    answered,
                    gpus.size(),
                    (int) gpus.stream().filter(NodeReport.Card::available).count(),
                    states.getOrDefault("free", 0),
                    states.getOrDefault("leased", 0),
                    states.getOrDefault("busy", 0),
                    states.getOrDefault("drained", 0),
                    states.getOrDefault("failed", 0),
                    nodes.stream().mapToInt(NodeReport::waitingCount).sum());
        }
    }

    public static ClusterReport of(Optional<String> hostsFault, List<NodeReport> nodes, List<Silence> unanswered) {
        return new ClusterReport(
                hostsFault.orElse(null),
                List.copyOf(nodes),
                List.copyOf(unanswered),
                Totals.of(nodes.size() + unanswered.size(), nodes.size(), nodes));
    }

    /** Without the other GPUs, and without the nodes that are then left with none. */
    public ClusterReport only(Predicate<NodeReport.Card> wanted) {
        List<NodeReport> kept = nodes.stream()
                .map(node -> node.withGpus(node.gpus().stream().filter(wanted).toList()))
                .filter(node -> !node.gpus().isEmpty())
                .toList();
        return new ClusterReport(hostsFault, kept, unanswered, Totals.of(totals.hosts(), totals.answered(), kept));
    }
}
