package org.gpulease.server.session;

import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.server.core.UserTally;

/** Bounds the memory that answers take while their callers do not read them. For any thread. */
final class UnreadOutput {
    private static final long MOST_PER_USER = 16L << 20;

    private final UserTally characters = new UserTally();

    /** Counts the text against the user until the caller has gone. A user's only answer may be of any size. */
    synchronized void admit(int uid, String output, CompletableFuture<?> gone) {
        if (characters.of(uid) > MOST_PER_USER) {
            throw new Failure(
                    ExitCode.NONE_FREE, "your earlier calls have yet to read their answers; let them end first");
        }
        characters.addUntil(uid, output.length(), gone);
    }
}
