package org.gpulease.monitoring.history;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.api.usage.Account;

/** Adds up each account's use by quarter-hours, so that a lease of a month and a thousand short ones cost alike. */
final class OpenEntries {
    private static final long QUARTER_MS = Duration.ofMinutes(15).toMillis();

    private record Key(long quarter, Account account) {}

    private final Map<Key, Entry> entries = new LinkedHashMap<>();

    void add(Entry entry) {
        entry.split(
                QUARTER_MS,
                piece -> entries.merge(new Key(quarter(piece.from()), piece.account()), piece, Entry::plus));
    }

    List<Entry> all() {
        return List.copyOf(entries.values());
    }

    /** Removes those of every quarter-hour but the present one, which may be later ones if the clock was set back. */
    List<Entry> takeClosed(long now) {
        List<Entry> closed = entries.values().stream()
                .filter(entry -> quarter(entry.from()) != quarter(now))
                .toList();
        entries.keySet().removeIf(key -> key.quarter() != quarter(now));
        return closed;
    }

    private static long quarter(long time) {
        return Math.floorDiv(time, QUARTER_MS);
    }
}
