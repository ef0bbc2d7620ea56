package org.gpulease.commands.view;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.gpulease.api.Describe;
import org.gpulease.api.NodeReport;
import org.gpulease.api.NodeReport.Card;
import org.gpulease.api.NodeReport.Holder;
import org.gpulease.commands.view.Table.Cell;
import org.gpulease.commands.view.Table.Column;

/** A row for each GPU, and one more for each further lease on it. */
final class GpuTable {
    private static final int MOST_LEASES = 8;

    private final Table table;

    GpuTable(Sheet sheet) {
        table = new Table(
                sheet,
                Column.number("GPU"),
                Column.text("MODEL"),
                Column.number("MEMORY"),
                Column.number("UTIL"),
                Column.text("MODE"),
                Column.text("STATE"),
                Column.number("AGE"),
                Column.text("HOLDER"));
    }

    void addUnder(String heading, NodeReport node) {
        table.heading(heading);
        if (node.driverFault() != null) {
            table.note(node.driverFault(), Ink.RED);
        }
        node.gpus().forEach(this::add);
    }

    void add(Card gpu) {
        List<Holder> leases = gpu.leases().stream().limit(MOST_LEASES).toList();
        Optional<Holder> first = leases.stream().findFirst();
        table.row(
                gpu.index(),
                Words.model(gpu.name()),
                memory(gpu),
                gpu.utilisation() == null ? "-" : gpu.utilisation() + "%",
                mode(gpu),
                new Cell(gpu.state(), ink(gpu.state())),
                first.map(lease -> Words.age(lease.seconds())).orElse(""),
                first.map(GpuTable::holder).orElse(""));
        leases.stream()
                .skip(1)
                .forEach(lease -> table.row("", "", "", "", "", "", Words.age(lease.seconds()), holder(lease)));
        if (gpu.leaseCount() > leases.size()) {
            table.row("", "", "", "", "", "", "", "and " + (gpu.leaseCount() - leases.size()) + " more");
        }
        if (!gpu.remark().isEmpty()) {
            table.note(gpu.remark(), gpu.state().equals("failed") ? Ink.RED : Ink.YELLOW);
        }
    }

    void write() {
        table.write();
    }

    private static String memory(Card gpu) {
        Long used = gpu.usedMemoryMiB();
        String size = gpu.memoryMiB() == 0 ? "-" : Describe.memory(gpu.toGpu());
        return used == null ? size : Math.round(used / 1024.0) + "/" + size;
    }

    private static String mode(Card gpu) {
        return switch (gpu.computeMode()) {
            case "exclusive_process" -> "exclusive";
            case "unknown" -> "-";
            default -> gpu.computeMode();
        };
    }

    private static Ink ink(String state) {
        return switch (state) {
            case "free" -> Ink.GREEN;
            case "leased" -> Ink.CYAN;
            case "busy" -> Ink.YELLOW;
            case "drained" -> Ink.MAGENTA;
            default -> Ink.RED;
        };
    }

    private static String holder(Holder lease) {
        var text = new StringBuilder(Words.party(lease));
        if (lease.keptBy() != null) {
            text.append(Describe.keptBy(lease.keptBy(), lease.lingers() != null));
        }
        if (lease.shared()) {
            text.append(", shared");
        }
        if (lease.until() != null) {
            Duration limit = Duration.between(Instant.parse(lease.since()), Instant.parse(lease.until()));
            text.append(", ")
                    .append(Words.age(limit.toSeconds() - lease.seconds()))
                    .append(" left");
        }
        return text.toString();
    }
}
