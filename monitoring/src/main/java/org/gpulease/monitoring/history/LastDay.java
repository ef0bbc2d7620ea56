package org.gpulease.monitoring.history;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.api.usage.Use;

/** Makes the {@link Day}. It reads the files only when they or the day's bounds have changed. For one thread. */
final class LastDay {
    private static final long BUCKET_MS = Duration.ofDays(1).toMillis() / Day.STEPS;

    /** All of a step's time. Percentages would be too coarse for a node's first minutes. */
    private static final int WHOLE = 10_000;

    private record Bucket(String uuid, int number) {}

    private record Cached(long start, List<HistoryFiles.Segment> parts, Map<Bucket, Use> buckets) {}

    private Cached stored = new Cached(0, List.of(), Map.of());

    /** With a series for each of these GPUs. */
    Day of(String node, List<String> uuids, HistorySnapshot history, long now) throws IOException {
        long end = now - Math.floorMod(now, BUCKET_MS) + BUCKET_MS;
        long start = end - Day.STEPS * BUCKET_MS;
        if (stored.start() != start || !stored.parts().equals(history.parts())) {
            Map<Bucket, Use> buckets = new HashMap<>();
            history.stored().read(start, end, entry -> add(entry, start, buckets));
            stored = new Cached(start, history.parts(), buckets);
        }
        Map<Bucket, Use> buckets = new HashMap<>(stored.buckets());
        history.recent().stream()
                .filter(entry -> entry.overlaps(start, end))
                .forEach(entry -> add(entry.within(start, end), start, buckets));
        return new Day(
                node,
                start / 1000,
                BUCKET_MS / 1000,
                now / 1000,
                uuids.stream().map(uuid -> series(uuid, buckets, now - start)).toList());
    }

    private static void add(Entry entry, long start, Map<Bucket, Use> buckets) {
        entry.split(
                BUCKET_MS,
                piece -> buckets.merge(
                        new Bucket(piece.account().uuid(), (int) ((piece.from() - start) / BUCKET_MS)),
                        piece.use(),
                        Use::plus));
    }

    private static Day.Series series(String uuid, Map<Bucket, Use> buckets, long passedMs) {
        List<Integer> leased = new ArrayList<>();
        List<Integer> used = new ArrayList<>();
        List<Integer> unmeasured = new ArrayList<>();
        for (int number = 0; number < Day.STEPS; number++) {
            Use use = buckets.getOrDefault(new Bucket(uuid, number), Use.NONE);
            double seconds = Math.max(1, Math.min(BUCKET_MS, passedMs - number * BUCKET_MS)) / 1000.0;
            int share = (int) Math.round(WHOLE * Math.min(1, use.leasedSeconds() / seconds));
            leased.add(share);
            used.add((int) Math.round(share * use.utilisation().orElse(0)));
            unmeasured.add(use.utilisation().isEmpty() ? share : 0);
        }
        return new Day.Series(uuid, 1, leased, used, unmeasured);
    }
}
