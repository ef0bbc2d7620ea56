package org.gpulease.api.usage;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The answer to a {@link UsageQuery}.
 *
 * @param rows at most {@link #MOST_ROWS}, taken from the later days first: GPUs by index, and otherwise the longest leased first
 * @param others the sum of the rows beyond those
 * @param warnings why the figures may be too low
 */
public record UsageReport(
        String node,
        boolean simulated,
        Instant since,
        Instant until,
        Grouping by,
        List<Row> rows,
        Optional<Use> others,
        List<String> warnings) {
    public static final int MOST_ROWS = 10_000;

    public record Row(Account account, Use use) {}

    public UsageReport {
        rows = List.copyOf(rows);
        warnings = List.copyOf(warnings);
    }

    public Use total() {
        return rows.stream().map(Row::use).reduce(others.orElse(Use.NONE), Use::plus);
    }
}
