package org.gpulease.commands.view;

import org.gpulease.api.NodeReport;
import org.gpulease.api.Text;

/** What {@code gpulease status} shows. */
public final class NodeView {
    private NodeView() {}

    public static void write(NodeReport node, Sheet sheet) {
        sheet.paragraph(0, node.node() + ": " + Text.gpus(node.gpus().size()) + simulation(node), Ink.BOLD);
        if (!node.gpus().isEmpty()) {
            var gpus = new GpuTable(sheet);
            node.gpus().forEach(gpus::add);
            gpus.write();
        }
        if (node.waitingCount() > 0) {
            sheet.gap();
            var queue = new QueueTable(sheet);
            queue.add("", node);
            queue.write();
        }
    }

    static String simulation(NodeReport node) {
        return node.simulated() ? ", simulated (" + node.profile() + ")" : "";
    }
}
