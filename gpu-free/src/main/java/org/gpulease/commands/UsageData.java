package org.gpulease.commands;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.api.Json;
import org.gpulease.api.Text;
import org.gpulease.api.usage.Account;
import org.gpulease.api.usage.Grouping;
import org.gpulease.api.usage.UsageReport;
import org.gpulease.api.usage.Use;

/** A usage report for programs and spreadsheets. Users' scripts read these names. An unknown figure is left out. */
final class UsageData {
    private static final List<String> FIGURES =
            List.of("leasedHours", "measuredHours", "usedHours", "utilisation", "peakMemoryMiB", "energyKWh");

    /** Where a spreadsheet would start a formula. In many countries it starts a new cell at a semicolon. */
    private static final Pattern FORMULA = Pattern.compile("(^|;)(?=[\\s\"]*[=+@-])");

    private static final Pattern PLAIN = Pattern.compile("[\\w.()\\[\\]-]*");

    private UsageData() {}

    static String json(UsageReport report) {
        Map<String, Object> all = new LinkedHashMap<>();
        all.put("node", report.node());
        all.put("simulated", report.simulated());
        all.put("since", report.since().truncatedTo(ChronoUnit.SECONDS).toString());
        all.put("until", report.until().truncatedTo(ChronoUnit.SECONDS).toString());
        all.put("by", report.by().toString());
        // One at a time, since all rows' fields at once would leave the daemon's heap much larger.
        Iterable<Map<String, Object>> rows = () ->
                report.rows().stream().map(row -> fields(report.by(), row)).iterator();
        all.put("rows", rows);
        report.others().ifPresent(others -> all.put("others", figures(others)));
        all.put("total", figures(report.total()));
        return Json.pretty(all);
    }

    /** Each row names the node and none is a total, so that the files of several nodes can be put together. */
    static String csv(UsageReport report) {
        List<String> names =
                List.copyOf(names(report.by(), new Account(0, "", "", "", "")).keySet());
        List<String> columns = Stream.concat(names.stream(), FIGURES.stream()).toList();
        var text = new StringBuilder("node," + String.join(",", columns) + "\n");
        Consumer<Map<String, Object>> write = fields -> text.append(columns.stream()
                .map(column -> cell(fields.getOrDefault(column, "").toString()))
                .collect(joining(",", cell(report.node()) + ",", "\n")));
        report.rows().forEach(row -> write.accept(fields(report.by(), row)));
        report.others().map(UsageData::figures).ifPresent(fields -> {
            fields.put(names.get(0), "(others)");
            write.accept(fields);
        });
        return text.toString();
    }

    private static String cell(String value) {
        String text = FORMULA.matcher(value).replaceAll("$1'");
        return PLAIN.matcher(text).matches() ? text : '"' + text.replace("\"", "\"\"") + '"';
    }

    private static Map<String, Object> fields(Grouping by, UsageReport.Row row) {
        Map<String, Object> fields = names(by, row.account());
        fields.putAll(figures(row.use()));
        return fields;
    }

    private static Map<String, Object> names(Grouping by, Account account) {
        Map<String, Object> names = new LinkedHashMap<>();
        if (by == Grouping.GPU) {
            names.put("gpu", account.gpu());
            names.put("uuid", Text.printable(account.uuid()));
        } else {
            names.put("user", Text.printable(account.user()));
        }
        if (by == Grouping.JOB) {
            names.put("job", Text.printable(account.job()));
            names.put("jobName", Text.printable(account.jobName()));
        }
        return names;
    }

    private static Map<String, Object> figures(Use use) {
        Map<String, Object> figures = new LinkedHashMap<>();
        figures.put("leasedHours", rounded(use.leasedSeconds() / 3600, 6));
        figures.put("measuredHours", rounded(use.measuredSeconds() / 3600, 6));
        use.utilisation().ifPresent(share -> {
            figures.put("usedHours", rounded(use.usedSeconds() / 3600, 6));
            figures.put("utilisation", rounded(100 * share, 1));
        });
        if (use.peakMib() >= 0) {
            figures.put("peakMemoryMiB", use.peakMib());
        }
        use.kilowattHours().ifPresent(energy -> figures.put("energyKWh", rounded(energy, 6)));
        return figures;
    }

    private static BigDecimal rounded(double value, int decimals) {
        return BigDecimal.valueOf(value).setScale(decimals, RoundingMode.HALF_UP);
    }
}
