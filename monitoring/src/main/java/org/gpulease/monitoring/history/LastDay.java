package org.gpulease.monitoring.history;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.api.usage.Timeline;
import org.gpulease.api.usage.Use;

/** Makes timelines. It reads the files only when they or the day's bounds have changed. For one thread. */
final class LastDay {
    private static final long BUCKET_MS = Duration.ofDays(1).toMillis() / Timeline.BUCKETS;

    private record Bucket(String uuid, int number) {}

    private record Cached(long start, List<HistoryFiles.Segment> parts, Map<Bucket, Use> buckets) {}

    private Cached stored = new Cached(0, List.of(), Map.of());

    Timeline of(HistorySnapshot history, long now) throws IOException {
        long end = now - Math.floorMod(now, BUCKET_MS) + BUCKET_MS;
        long start = end - Timeline.BUCKETS * BUCKET_MS;
        if (stored.start() != start || !stored.parts().equals(history.parts())) {
            Map<Bucket, Use> buckets = new HashMap<>();
            history.stored().read(start, end, entry -> add(entry, start, buckets));
            stored = new Cached(start, history.parts(), buckets);
        }
        Map<Bucket, Use> buckets = new HashMap<>(stored.buckets());
        history.recent().stream()
                .filter(entry -> entry.overlaps(start, end))
                .forEach(entry -> add(entry.within(start, end), start, buckets));
        return new Timeline(
                start,
                BUCKET_MS,
                buckets.keySet().stream()
                        .map(Bucket::uuid)
                        .distinct()
                        .sorted()
                        .map(uuid -> track(uuid, buckets, now - start))
                        .toList());
    }

    private static void add(Entry entry, long start, Map<Bucket, Use> buckets) {
        entry.split(
                BUCKET_MS,
                piece -> buckets.merge(
                        new Bucket(piece.account().uuid(), (int) ((piece.from() - start) / BUCKET_MS)),
                        piece.use(),
                        Use::plus));
    }

    private static Timeline.Track track(String uuid, Map<Bucket, Use> buckets, long passedMs) {
        List<Integer> leased = new ArrayList<>();
        List<Integer> used = new ArrayList<>();
        for (int number = 0; number < Timeline.BUCKETS; number++) {
            Use use = buckets.getOrDefault(new Bucket(uuid, number), Use.NONE);
            double seconds = Math.max(1, Math.min(BUCKET_MS, passedMs - number * BUCKET_MS)) / 1000.0;
            int share = (int) Math.round(Timeline.WHOLE * Math.min(1, use.leasedSeconds() / seconds));
            leased.add(share);
            used.add(
                    share > 0 && use.utilisation().isEmpty()
                            ? Timeline.UNMEASURED
                            : (int) Math.round(share * use.utilisation().orElse(0)));
        }
        return new Timeline.Track(uuid, leased, used);
    }
}
