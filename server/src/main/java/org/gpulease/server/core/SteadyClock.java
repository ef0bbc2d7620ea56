package org.gpulease.server.core;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.gpulease.api.FileWork;
import org.gpulease.api.Json;
import org.gpulease.server.store.AtomicFile;
import org.gpulease.server.store.RunDir;
import org.gpulease.server.threads.Threads;

/**
 * The time as it would be if nobody had set the clock since the first daemon of this boot started. Queues, time-outs
 * and time limits go by it, so that a step of NTP neither reorders nor ends anything.
 */
public final class SteadyClock {
    /** The wall time at which the kernel's monotonic clock read 0, in the form in which it is stored. */
    public record Origin(int version, String time) {}

    private final Instant origin;

    public SteadyClock(RunDir runDir) {
        origin = load(runDir.clock());
    }

    private static Instant load(Path file) {
        try {
            return Json.read(Origin.class, Files.readString(file), stored -> Instant.parse(stored.time()));
        } catch (IOException absentOrDamaged) {
            Instant origin = Instant.now().minusNanos(System.nanoTime());
            Threads.inBackground(Threads.done()
                    .thenRun(() -> FileWork.attempt(
                            "store the clock",
                            () -> AtomicFile.write(file, Json.write(new Origin(1, origin.toString()))))));
            return origin;
        }
    }

    public Instant now() {
        return origin.plusNanos(System.nanoTime());
    }
}
