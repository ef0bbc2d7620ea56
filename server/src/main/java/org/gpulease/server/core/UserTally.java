package org.gpulease.server.core;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** How much of something each user's calls hold, so that none can use it up for the others. For any thread. */
public final class UserTally {
    private final Map<Integer, Long> byUid = new ConcurrentHashMap<>();

    public long of(int uid) {
        return byUid.getOrDefault(uid, 0L);
    }

    public void add(int uid, long amount) {
        byUid.merge(uid, amount, Long::sum);
        byUid.remove(uid, 0L);
    }

    public void addUntil(int uid, long amount, CompletableFuture<?> over) {
        add(uid, amount);
        Threads.whenDone(over, () -> add(uid, -amount));
    }
}
