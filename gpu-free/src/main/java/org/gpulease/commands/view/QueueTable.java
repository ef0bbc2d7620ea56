package org.gpulease.commands.view;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.api.NodeReport;
import org.gpulease.api.NodeReport.Waiter;
import org.gpulease.api.Text;
import org.gpulease.commands.view.Table.Column;

/** The first waiters one by one, and then the rest in groups, so that thousands still fit a screen. */
final class QueueTable {
    private static final int MOST_SINGLES = 10;
    private static final int MOST_GROUPS = 10;
    private static final int LONGEST_KIND = 24;

    private record Group(String user, String wants, String reason) {}

    private final Table table;

    QueueTable(Sheet sheet) {
        table = new Table(
                sheet,
                Column.number("QUEUE"),
                Column.text("WANTS"),
                Column.number("AGE"),
                Column.text("WAITER"),
                Column.text("REASON"));
    }

    /** @param prefix comes before each place's number */
    void add(String prefix, NodeReport node) {
        node.waiting().stream()
                .limit(MOST_SINGLES)
                .forEach(waiter -> row(prefix + waiter.place(), waiter, Words.party(waiter)));
        Map<Group, List<Waiter>> groups = new LinkedHashMap<>();
        node.waiting().stream()
                .skip(MOST_SINGLES)
                .forEach(waiter -> groups.computeIfAbsent(
                                new Group(waiter.user(), wants(waiter), waiter.reason()), group -> new ArrayList<>())
                        .add(waiter));
        int shown = Math.min(MOST_SINGLES, node.waiting().size());
        for (List<Waiter> group : groups.values().stream().limit(MOST_GROUPS).toList()) {
            Waiter first = group.get(0);
            if (group.size() == 1) {
                row(prefix + first.place(), first, Words.party(first));
            } else {
                row(prefix + first.place() + "+", first, first.user() + ", " + group.size() + " requests");
            }
            shown += group.size();
        }
        if (shown < node.waitingCount()) {
            table.note("and " + (node.waitingCount() - shown) + " more", Ink.FAINT);
        }
    }

    void write() {
        table.write();
    }

    private void row(String place, Waiter waiter, String who) {
        table.row(place, wants(waiter), Words.age(waiter.seconds()), who, waiter.reason());
    }

    private static String wants(Waiter waiter) {
        return waiter.kind().isEmpty()
                ? Text.gpus(waiter.count())
                : waiter.count() + " x " + Fit.cut(waiter.kind(), LONGEST_KIND);
    }
}
