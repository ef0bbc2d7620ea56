package org.gpulease.server.threads;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.gpulease.node.os.Memory;

/** Gives memory back each time that the daemon has gone quiet, so that a long queue or report leaves it no larger. */
public final class MemoryTrimmer {
    private static final Duration QUIET = Duration.ofSeconds(8);

    private final Executor thread = Threads.serial("tidiness");
    private final AtomicBoolean busy = new AtomicBoolean(true);
    private boolean untidy;

    public void start() {
        Threads.every(QUIET, () -> {
            boolean wasBusy = busy.getAndSet(false);
            if (untidy && !wasBusy) {
                thread.execute(Memory::giveBack);
            }
            untidy = wasBusy;
        });
    }

    public void noteWork() {
        busy.set(true);
    }
}
