package org.gpulease.commands.view;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.gpulease.api.ClusterReport;
import org.gpulease.api.ClusterReport.Silence;
import org.gpulease.api.Describe;
import org.gpulease.api.NodeReport;
import org.gpulease.api.NodeReport.Card;
import org.gpulease.api.Text;
import org.gpulease.commands.view.Table.Cell;
import org.gpulease.commands.view.Table.Column;

/** What {@code gpulease nodes} shows. A terminal keeps the end in sight, so the totals come last. */
public final class ClusterView {
    private record Model(String model, String memory) {}

    private record Located(String host, boolean available) {}

    private ClusterView() {}

    public static void write(ClusterReport cluster, Sheet sheet) {
        writeGpus(cluster.nodes(), sheet);
        writeQueues(cluster.nodes(), sheet);
        writeSilences(cluster.unanswered(), sheet);
        writeKinds(cluster.nodes(), sheet);
        sheet.gap();
        ClusterReport.Totals totals = cluster.totals();
        String waiting = totals.waiting() == 0 ? "" : "; " + Text.count(totals.waiting(), "request") + " waiting";
        sheet.paragraph(
                0, totals.answered() + " of " + Text.count(totals.hosts(), "host") + " answered" + waiting, Ink.BOLD);
        sheet.paragraph(0, states(totals), Ink.BOLD);
    }

    private static void writeGpus(List<NodeReport> nodes, Sheet sheet) {
        List<NodeReport> shown = nodes.stream()
                .filter(node -> !node.gpus().isEmpty() || node.driverFault() != null)
                .toList();
        if (!shown.isEmpty()) {
            var table = new GpuTable(sheet);
            shown.forEach(node -> table.addUnder(node.node() + NodeView.simulation(node), node));
            table.write();
        }
    }

    private static void writeQueues(List<NodeReport> nodes, Sheet sheet) {
        if (nodes.stream().anyMatch(node -> node.waitingCount() > 0)) {
            sheet.gap();
            var table = new QueueTable(sheet);
            nodes.forEach(node -> table.add(node.node().split("\\.", 2)[0] + ":", node));
            table.write();
        }
    }

    /** Hosts whose reasons differ only in their names are listed together, with the first one's. */
    private static void writeSilences(List<Silence> silences, Sheet sheet) {
        Map<String, List<Silence>> byReason = silences.stream()
                .collect(Collectors.groupingBy(
                        host -> host.reason().replaceAll("\\b" + Pattern.quote(host.node()) + "\\b", ""),
                        LinkedHashMap::new,
                        Collectors.toList()));
        for (List<Silence> hosts : byReason.values()) {
            sheet.gap();
            sheet.paragraph(
                    0, "No answer from " + hosts.stream().map(Silence::node).collect(joining(", ")), Ink.RED);
            sheet.paragraph(2, hosts.get(0).reason(), Ink.PLAIN);
        }
    }

    private static void writeKinds(List<NodeReport> nodes, Sheet sheet) {
        Map<Model, List<Located>> kinds = new LinkedHashMap<>();
        for (NodeReport node : nodes) {
            for (Card gpu : node.gpus()) {
                kinds.computeIfAbsent(
                                new Model(Words.model(gpu.name()), Describe.memory(gpu.toGpu())),
                                kind -> new ArrayList<>())
                        .add(new Located(node.node(), gpu.available()));
            }
        }
        if (kinds.isEmpty()) {
            return;
        }
        sheet.gap();
        var table = new Table(
                sheet,
                Column.text("MODEL"),
                Column.number("MEMORY"),
                Column.number("GPUS"),
                Column.number("AVAILABLE"),
                Column.text("MOST ON ONE HOST"));
        kinds.forEach((kind, gpus) -> {
            Map<String, Long> available = gpus.stream()
                    .filter(Located::available)
                    .collect(Collectors.groupingBy(Located::host, LinkedHashMap::new, Collectors.counting()));
            long count = available.values().stream().mapToLong(Long::longValue).sum();
            String best = available.entrySet().stream()
                    .max(Map.Entry.comparingByValue())
                    .map(host -> host.getValue() + " on " + host.getKey())
                    .orElse("");
            table.row(
                    kind.model(),
                    kind.memory(),
                    gpus.size(),
                    new Cell(Long.toString(count), count > 0 ? Ink.GREEN : Ink.PLAIN),
                    best);
        });
        table.write();
    }

    private static String states(ClusterReport.Totals totals) {
        Map<String, Integer> parts = new LinkedHashMap<>();
        parts.put("kept", totals.free() - totals.available());
        parts.put("leased", totals.leased());
        parts.put("busy", totals.busy());
        parts.put("drained", totals.drained());
        parts.put("failed", totals.failed());
        var text = new StringBuilder(Text.gpus(totals.gpus()) + ": " + totals.available() + " available");
        parts.forEach((what, count) -> text.append(count == 0 ? "" : ", " + count + " " + what));
        return text.toString();
    }
}
