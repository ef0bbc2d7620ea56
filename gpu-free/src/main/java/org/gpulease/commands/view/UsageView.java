package org.gpulease.commands.view;

import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.gpulease.api.usage.Account;
import org.gpulease.api.usage.Grouping;
import org.gpulease.api.usage.UsageReport;
import org.gpulease.api.usage.Use;
import org.gpulease.commands.view.Table.Column;

/** What {@code gpulease usage} shows. */
public final class UsageView {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm", Locale.ROOT).withZone(ZoneId.systemDefault());

    /** The first seconds of every lease go unmeasured, which is not worth a remark. */
    private static final double NOTABLE_SHARE = 0.05;

    private static final String UNKNOWN = "-";

    private UsageView() {}

    public static String of(UsageReport report) {
        var sheet = new Sheet(false);
        String node = report.node() + (report.simulated() ? ", simulated" : "");
        sheet.paragraph(
                0,
                node + ": GPU-hours from " + TIME.format(report.since()) + " to " + TIME.format(report.until()),
                Ink.PLAIN);
        var table = new Table(
                sheet,
                Column.number("LEASED"),
                Column.number("USED"),
                Column.number("UTIL"),
                Column.number("PEAK MEM"),
                Column.number("ENERGY"),
                Column.text(report.by().name()));
        report.rows().forEach(row -> add(table, row.use(), name(report.by(), row.account())));
        report.others().ifPresent(others -> add(table, others, "(others)"));
        Use total = report.total();
        add(table, total, "(total)");
        table.write();
        double unmeasured = total.leasedSeconds() - total.measuredSeconds();
        if (unmeasured > NOTABLE_SHARE * total.leasedSeconds()) {
            sheet.gap();
            sheet.paragraph(
                    0,
                    "USED and UTIL leave out " + Math.round(100 * unmeasured / total.leasedSeconds())
                            + "% of the leased time, which was not measured: leases of a few seconds, MIG, or times without the daemon.",
                    Ink.PLAIN);
        }
        return String.join("\n", sheet.lines()) + "\n";
    }

    private static String name(Grouping by, Account account) {
        return switch (by) {
            case USER -> account.user();
            case JOB ->
                account.user() + " "
                        + (account.job().isEmpty() ? "(outside jobs)" : account.job() + " " + account.jobName());
            case GPU -> account.gpu() + " " + Fit.cut(account.uuid(), 26);
        };
    }

    private static void add(Table table, Use use, String name) {
        table.row(
                figure(use.leasedSeconds() / 3600),
                use.utilisation().isPresent() ? figure(use.usedSeconds() / 3600) : UNKNOWN,
                use.utilisation().isPresent()
                        ? Math.round(100 * use.utilisation().getAsDouble()) + "%"
                        : UNKNOWN,
                use.peakMib() < 0 ? UNKNOWN : String.format(Locale.ROOT, "%.1fG", use.peakMib() / 1024.0),
                use.kilowattHours().isPresent() ? figure(use.kilowattHours().getAsDouble()) + " kWh" : UNKNOWN,
                name);
    }

    private static String figure(double value) {
        return value > 0 && value < 0.005 ? "<0.01" : String.format(Locale.ROOT, "%.2f", value);
    }
}
