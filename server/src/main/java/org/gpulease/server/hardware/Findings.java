package org.gpulease.server.hardware;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;
import org.gpulease.api.Text;
import org.gpulease.lease.Gpu;
import org.gpulease.server.store.Marks;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link Marks} as lanes use them. A change holds at once, and is stored on another thread, if it can be. */
final class Findings {
    private static final Logger LOG = LoggerFactory.getLogger(Findings.class);

    private final Marks marks;
    private final Executor disk = Threads.serial("findings");

    Findings(Marks marks) {
        this.marks = marks;
    }

    Marks.Mark of(Gpu gpu) {
        return marks.of(gpu);
    }

    void record(Gpu gpu, UnaryOperator<Marks.Mark> change) {
        Marks.Mark before = marks.change(gpu, change);
        if (!change.apply(before).equals(before)) {
            disk.execute(() -> store(gpu));
        }
    }

    /** Completes when all that has been recorded is on the disk, or has failed to get there. */
    CompletableFuture<Void> stored() {
        return CompletableFuture.runAsync(() -> {}, disk);
    }

    private void store(Gpu gpu) {
        try {
            marks.store(gpu);
        } catch (IOException e) {
            LOG.warn("cannot store the health of GPU {} ({}); a restart will forget it", gpu.index(), Text.cause(e));
        }
    }
}
