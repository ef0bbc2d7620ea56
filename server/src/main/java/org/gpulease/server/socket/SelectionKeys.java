package org.gpulease.server.socket;

import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.gpulease.server.threads.Threads;

/** Makes a selector ignore a channel for a while. */
final class SelectionKeys {
    private static final Duration REST = Duration.ofSeconds(1);

    private SelectionKeys() {}

    /** For a channel that stays ready and cannot be served, for want of descriptors. */
    static void rest(SelectionKey key) {
        ignoreUntil(key, Threads.delay(REST));
    }

    static void ignoreUntil(SelectionKey key, CompletableFuture<?> over) {
        int interests = key.interestOpsAnd(0);
        Threads.whenDone(over, () -> {
            try {
                key.interestOps(interests).selector().wakeup();
            } catch (CancelledKeyException | ClosedSelectorException stopped) {
                // There is nothing left to serve.
            }
        });
    }
}
