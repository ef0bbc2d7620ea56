package org.gpulease.server.session;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.server.core.Threads;

/** Bounds the memory that answers take while their callers do not read them. For any thread. */
final class UnreadOutput {
    private static final long MOST_PER_USER = 16L << 20;

    private final Map<Integer, Long> byUid = new HashMap<>();

    /** Counts the text against the user until the caller has gone. A user's only answer may be of any size. */
    synchronized void admit(int uid, String output, CompletableFuture<?> gone) {
        if (byUid.getOrDefault(uid, 0L) > MOST_PER_USER) {
            throw new Failure(
                    ExitCode.NONE_FREE, "your earlier calls have yet to read their answers; let them end first");
        }
        long size = output.length();
        add(uid, size);
        Threads.whenDone(gone, () -> add(uid, -size));
    }

    private synchronized void add(int uid, long size) {
        byUid.merge(uid, size, (before, more) -> before + more == 0 ? null : before + more);
    }
}
