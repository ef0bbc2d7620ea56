package org.gpulease.server.store;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.gpulease.api.Text;
import org.gpulease.lease.Gpu;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What is held against each GPU. It is kept in the state dir, by UUID, and outlasts a reboot. For any thread. */
public final class Marks {
    private static final Logger LOG = LoggerFactory.getLogger(Marks.class);
    private static final int VERSION = 1;

    /**
     * One GPU's marks, in the form in which they are stored. "" stands for none.
     *
     * @param excused the defect that it had when it was last resumed, which does not count again
     */
    public record Mark(int version, String drain, String quarantine, String excused) {
        static final Mark NONE = new Mark(VERSION, "", "", "");

        Mark checked() {
            Json.requireVersion(version, VERSION);
            return new Mark(version, requireNonNull(drain), requireNonNull(quarantine), requireNonNull(excused));
        }
    }

    private final Path dir;
    private final Map<String, Mark> marks = new ConcurrentHashMap<>();

    public Marks(Path stateDir) {
        dir = stateDir.resolve("gpus");
    }

    public Mark of(Gpu gpu) {
        return marks.computeIfAbsent(gpu.uuid(), this::load);
    }

    private Mark load(String uuid) {
        Path file = dir.resolve(uuid);
        try {
            return Files.exists(file) ? Json.read(Mark.class, Files.readString(file), Mark::checked) : Mark.NONE;
        } catch (IOException e) {
            return new Mark(VERSION, "", "it was drained or had failed, and " + file + " cannot be read", "");
        }
    }

    public synchronized void drain(Gpu gpu, String reason) throws IOException {
        save(gpu, new Mark(VERSION, reason, of(gpu).quarantine(), of(gpu).excused()));
    }

    /** The first reason stays. It holds even if it cannot be stored. */
    public synchronized void quarantine(Gpu gpu, String reason) {
        if (of(gpu).quarantine().isEmpty()) {
            insist(gpu, new Mark(VERSION, of(gpu).drain(), reason, of(gpu).excused()));
        }
    }

    public synchronized void resume(Gpu gpu, String excused) throws IOException {
        save(gpu, new Mark(VERSION, "", "", excused));
    }

    public synchronized void forgetExcuse(Gpu gpu) {
        insist(gpu, new Mark(VERSION, of(gpu).drain(), of(gpu).quarantine(), ""));
    }

    private void insist(Gpu gpu, Mark mark) {
        marks.put(gpu.uuid(), mark);
        try {
            save(gpu, mark);
        } catch (IOException e) {
            LOG.warn("cannot store the health of GPU {} ({}); a restart will forget it", gpu.index(), Text.cause(e));
        }
    }

    private void save(Gpu gpu, Mark mark) throws IOException {
        if (mark.equals(Mark.NONE)) {
            Files.deleteIfExists(dir.resolve(gpu.uuid()));
        } else {
            AtomicFile.writeDurably(Files.createDirectories(dir).resolve(gpu.uuid()), Json.write(mark) + "\n");
        }
        marks.put(gpu.uuid(), mark);
    }
}
