package org.gpulease.server.threads;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.gpulease.node.os.OwnProcess;

/** Gives memory back once some work has stopped for a while, so that a long queue or report leaves the daemon no larger. */
public final class MemoryTrimmer {
    private final Duration quiet;
    private CompletableFuture<Void> due = Threads.done();

    public MemoryTrimmer(Duration quiet) {
        this.quiet = quiet;
    }

    public synchronized void noteWork() {
        due.cancel(false);
        due = Threads.delay(quiet);
        Threads.whenDone(due.thenRun(OwnProcess::trimMemory), () -> {});
    }
}
