package org.gpulease.api.usage;

import java.util.Collections;
import java.util.List;

/**
 * The last day on a node's GPUs, in {@link #BUCKETS} half-hours of which the last is still running.
 *
 * @param gpus those that were leased in that time
 */
public record Timeline(long startMillis, long bucketMillis, List<Track> gpus) {
    public static final int BUCKETS = 48;
    public static final int UNMEASURED = -1;
    /** All of a bucket's time. Percentages would be too coarse for a node's first minutes. */
    public static final int WHOLE = 10_000;

    /**
     * One GPU's buckets, oldest first, as shares of the time that has passed in each, up to {@link #WHOLE}.
     *
     * @param used never more than the leased; {@link #UNMEASURED} where it was leased and gave no utilisation
     */
    public record Track(String uuid, List<Integer> leased, List<Integer> used) {}

    public Track of(String uuid) {
        List<Integer> idle = Collections.nCopies(BUCKETS, 0);
        return gpus.stream()
                .filter(track -> track.uuid().equals(uuid))
                .findAny()
                .orElse(new Track(uuid, idle, idle));
    }
}
