package org.gpulease.server.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;
import org.gpulease.api.Json;
import org.gpulease.api.Text;
import org.gpulease.batch.Disk;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.job.Order;
import org.gpulease.server.threads.Threads;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Each GPU's drain, quarantine and accepted idle memory. It is kept in the state dir, by UUID, and outlasts a reboot. For any thread: all is
 * read at the start, and only {@link #changeAndStore} waits for the disk.
 */
public final class Marks {
    private static final Logger LOG = LoggerFactory.getLogger(Marks.class);
    private static final int VERSION = 1;

    /**
     * One GPU's marks, in the form in which they are stored. "" stands for none.
     *
     * @param excused the defect that it had when it was last resumed, which does not count again
     * @param idleBytes the memory in use that the admin has accepted as idle, if any
     */
    public record Mark(
            int version,
            String drain,
            String quarantine,
            String excused,
            @Nullable Long idleBytes) {
        static final Mark NONE = new Mark(VERSION, "", "", "", null);

        public Mark {
            Order.requireVersion(version, VERSION);
            requireNonNull(drain);
            requireNonNull(quarantine);
            requireNonNull(excused);
        }

        public Mark drained(String reason) {
            return new Mark(version, reason, quarantine, excused, idleBytes);
        }

        /** The first reason stays. */
        public Mark quarantined(String reason) {
            return quarantine.isEmpty() ? new Mark(version, drain, reason, excused, idleBytes) : this;
        }

        public Mark resumed() {
            return new Mark(version, "", "", excused, idleBytes);
        }

        public Mark excusing(String defect) {
            return new Mark(version, drain, quarantine, defect, idleBytes);
        }

        public Mark idleAt(@Nullable Long bytes) {
            return new Mark(version, drain, quarantine, excused, bytes);
        }
    }

    private final Path dir;
    private final Executor disk = Threads.serial("marks");
    private final Map<String, Mark> marks = new ConcurrentHashMap<>();

    public Marks(Path stateDir) {
        dir = stateDir.resolve("gpus");
        for (String uuid : requireNonNullElse(dir.toFile().list(), new String[0])) {
            marks.put(uuid, load(dir.resolve(uuid)));
        }
    }

    private static Mark load(Path file) {
        try {
            return Json.read(Mark.class, Files.readString(file));
        } catch (IOException e) {
            return Mark.NONE.quarantined("it was drained or had failed, and " + file + " cannot be read");
        }
    }

    public Mark of(Gpu gpu) {
        return marks.getOrDefault(gpu.uuid(), Mark.NONE);
    }

    /** For lanes: the change holds at once, and is stored on another thread, if it can be. */
    public void record(Gpu gpu, UnaryOperator<Mark> change) {
        Mark before = change(gpu, change);
        if (!change.apply(before).equals(before)) {
            disk.execute(() -> {
                try {
                    store(gpu);
                } catch (IOException e) {
                    LOG.warn(
                            "cannot store the health of GPU {} ({}); a restart will forget it",
                            gpu.index(),
                            Text.cause(e));
                }
            });
        }
    }

    /** Completes when all that has been recorded is on the disk, or has failed to get there. */
    public CompletableFuture<Void> stored() {
        return CompletableFuture.runAsync(() -> {}, disk);
    }

    /** Changes a mark in memory, and gives what it was. */
    private Mark change(Gpu gpu, UnaryOperator<Mark> change) {
        while (true) {
            Mark before = marks.computeIfAbsent(gpu.uuid(), uuid -> Mark.NONE);
            if (marks.replace(gpu.uuid(), before, change.apply(before))) {
                return before;
            }
        }
    }

    /** Takes the change back if it cannot be stored. */
    public void changeAndStore(Gpu gpu, UnaryOperator<Mark> change) throws IOException {
        Mark before = change(gpu, change);
        try {
            store(gpu);
        } catch (IOException e) {
            marks.replace(gpu.uuid(), change.apply(before), before);
            throw e;
        }
    }

    private synchronized void store(Gpu gpu) throws IOException {
        Mark mark = of(gpu);
        if (mark.equals(Mark.NONE)) {
            Files.deleteIfExists(dir.resolve(gpu.uuid()));
        } else {
            String bytes = new String((Json.write(mark) + "\n").getBytes(UTF_8), ISO_8859_1);
            Disk.create(Files.createDirectories(dir).resolve(gpu.uuid()), bytes, "rw-r--r--");
        }
    }
}
