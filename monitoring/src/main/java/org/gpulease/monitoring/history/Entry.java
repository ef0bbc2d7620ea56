package org.gpulease.monitoring.history;

import java.util.function.Consumer;
import org.gpulease.api.usage.Account;
import org.gpulease.api.usage.Use;

/** An account's use between two times, in milliseconds since 1970. It may have held the GPU for only part of them. */
record Entry(long from, long to, Account account, Use use) {
    /** The share of it that lies in a period, taking it to be spread evenly. The two must overlap. */
    Entry within(long start, long end) {
        if (start <= from && to <= end) {
            return this;
        }
        long first = Math.max(from, start);
        long last = Math.min(to, end);
        return new Entry(first, last, account, use.times((last - first) / (double) (to - from)));
    }

    boolean overlaps(long start, long end) {
        return from < end && to > start;
    }

    /** Cuts it at each multiple of the length. */
    void split(long length, Consumer<Entry> pieces) {
        for (long start = from - Math.floorMod(from, length); start < to; start += length) {
            pieces.accept(within(start, start + length));
        }
    }

    Entry plus(Entry other) {
        return new Entry(Math.min(from, other.from), Math.max(to, other.to), account, use.plus(other.use));
    }

    Entry shifted(long millis) {
        return new Entry(from + millis, to + millis, account, use);
    }
}
