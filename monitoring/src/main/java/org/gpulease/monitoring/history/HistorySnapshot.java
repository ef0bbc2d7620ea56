package org.gpulease.monitoring.history;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.gpulease.api.Text;

/**
 * The whole history at one moment, for any thread to go through at leisure.
 *
 * @param parts newest first
 * @param recent those that are in none of the parts
 * @param problem why they cannot be stored
 */
record HistorySnapshot(List<HistoryFiles.Segment> parts, List<Entry> recent, Optional<String> problem) {
    /** Gives each entry's share of a period, the later days first. Returns why some may be missing. */
    List<String> read(long start, long end, Consumer<Entry> entries) throws IOException {
        return readWhole(start, end, entry -> entries.accept(entry.within(start, end)));
    }

    /** Like {@link #read}, but leaves whole those that reach beyond the period. */
    List<String> readWhole(long start, long end, Consumer<Entry> entries) throws IOException {
        Consumer<Entry> overlapping = entry -> {
            if (entry.overlaps(start, end)) {
                entries.accept(entry);
            }
        };
        recent.forEach(overlapping);
        List<String> warnings = new ArrayList<>(problem.stream().toList());
        for (HistoryFiles.Segment part : parts) {
            long skipped = part.overlaps(start, end) ? part.read(overlapping) : 0;
            if (skipped > 0) {
                warnings.add("left out %s of %s: torn by a crash, damaged, or from a later release"
                        .formatted(Text.count(skipped, "line"), part.file()));
            }
        }
        return warnings;
    }

    HistorySnapshot stored() {
        return new HistorySnapshot(parts, List.of(), Optional.empty());
    }
}
