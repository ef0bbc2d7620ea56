package org.gpulease.server.threads;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Failure;

/**
 * How much of something users' calls hold, within a bound for each user and one for all together. Root, whose calls are
 * the batch system's hooks, and users who hold little are served even when the others have taken all. For any thread.
 */
public final class UserTally {
    /** Each user may hold {@code little} whatever the others do. */
    public record Bounds(long little, long perUser, long allUsers) {}

    private final Map<Integer, Long> byUid = new HashMap<>();
    private final Bounds bounds;
    private final String overOwnBound;
    private long total;

    /** A user who holds too much is told {@code overOwnBound}. */
    public UserTally(Bounds bounds, String overOwnBound) {
        this.bounds = bounds;
        this.overOwnBound = overOwnBound;
    }

    /** Counts the amount, which may cross a bound, or throws a {@link Failure} if one is reached already. */
    public synchronized void take(int uid, long amount) {
        long held = byUid.getOrDefault(uid, 0L);
        if (held >= bounds.perUser()) {
            throw Failure.noneFree(overOwnBound);
        } else if (total >= bounds.allUsers() && held + amount > bounds.little() && uid != 0) {
            throw Failure.noneFree(
                    "the calls of all users together have filled gpuleased; try again when some have ended");
        }
        add(uid, amount);
    }

    public void takeUntil(int uid, long amount, CompletableFuture<?> over) {
        take(uid, amount);
        Threads.whenDone(over, () -> giveBack(uid, amount));
    }

    public void giveBack(int uid, long amount) {
        add(uid, -amount);
    }

    private synchronized void add(int uid, long amount) {
        total += amount;
        byUid.merge(uid, amount, Long::sum);
        byUid.remove(uid, 0L);
    }
}
