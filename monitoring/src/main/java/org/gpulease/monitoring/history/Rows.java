package org.gpulease.monitoring.history;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.api.usage.Account;
import org.gpulease.api.usage.Grouping;
import org.gpulease.api.usage.UsageQuery;
import org.gpulease.api.usage.UsageReport;
import org.gpulease.api.usage.Use;

/** Adds entries up for a report, in bounded memory: once the rows are full, further ones are lumped together. */
final class Rows {
    private final UsageQuery query;
    private final Map<Account, Use> rows = new HashMap<>();
    /** Kept apart from the rows' keys, since a job may get its name after its first entries. */
    private final Map<Account, String> jobNames = new HashMap<>();

    private Optional<Use> others = Optional.empty();

    Rows(UsageQuery query) {
        this.query = query;
    }

    void add(Entry entry) {
        if (query.covers(entry.account())) {
            Account row = query.by().rowOf(entry.account());
            if (rows.size() < UsageReport.MOST_ROWS || rows.containsKey(row)) {
                rows.merge(row, entry.use(), Use::plus);
                if (query.by() == Grouping.JOB && !entry.account().jobName().isEmpty()) {
                    jobNames.putIfAbsent(row, entry.account().jobName());
                }
            } else {
                others = Optional.of(others.orElse(Use.NONE).plus(entry.use()));
            }
        }
    }

    Optional<Use> others() {
        return others;
    }

    /** By GPU index, which differs only in a report by GPU, and then the longest leased first. */
    List<UsageReport.Row> sorted() {
        return rows.entrySet().stream()
                .map(row -> new UsageReport.Row(
                        row.getKey().withJobName(jobNames.getOrDefault(row.getKey(), "")), row.getValue()))
                .sorted(Comparator.comparingInt(
                                (UsageReport.Row row) -> row.account().gpu())
                        .thenComparingDouble(row -> -row.use().leasedSeconds())
                        .thenComparing(row -> row.account().user())
                        .thenComparing(row -> row.account().job()))
                .toList();
    }
}
