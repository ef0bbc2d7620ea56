package org.gpulease.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * A copy in memory of the files in the daemon's run dir, so that they can be written again if it is wiped. The daemon
 * must delete and move such files through this class, or a wipe would bring them back. For any thread.
 */
public final class KeptFiles {

    private static final Set<Path> DIRS = ConcurrentHashMap.newKeySet();
    private static final Map<Path, byte[]> COPIES = new ConcurrentHashMap<>();

    /** Changes run side by side, but never during a restore. */
    private static final ReadWriteLock LOCK = new ReentrantReadWriteLock();

    private KeptFiles() {}

    /** From now on keeps what is written in the directory or one level down, and these files that are there already. */
    public static void keep(Path dir, List<Path> present) throws IOException {
        DIRS.add(key(dir));
        for (Path file : present) {
            try {
                COPIES.put(key(file), Files.readAllBytes(file));
            } catch (NoSuchFileException deletedByAHook) {
                // There is nothing to keep.
            }
        }
    }

    /** Makes the change, which must leave the file with this text. */
    public static void write(Path file, String text, FileWork writing) throws IOException {
        change(file, () -> {
            writing.run();
            if (isKept(file)) {
                COPIES.put(key(file), text.getBytes(UTF_8));
            }
        });
    }

    public static void move(Path from, Path to) throws IOException {
        change(from, () -> {
            Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
            Optional.ofNullable(COPIES.remove(key(from))).ifPresent(copy -> COPIES.put(key(to), copy));
        });
    }

    /** Does nothing if there is no such file. */
    public static void delete(Path file) throws IOException {
        change(file, () -> {
            COPIES.remove(key(file));
            Files.deleteIfExists(file);
        });
    }

    /** The files that the directory has, or had before a wipe. */
    public static List<Path> in(Path dir) {
        return COPIES.keySet().stream()
                .filter(file -> key(dir).equals(file.getParent()))
                .toList();
    }

    /** Writes again each directory and file that is missing. */
    public static void restore() throws IOException {
        LOCK.writeLock().lock();
        try {
            for (Path dir : DIRS) {
                Files.createDirectories(dir);
            }
            for (Map.Entry<Path, byte[]> copy : COPIES.entrySet()) {
                if (Files.notExists(copy.getKey())) {
                    Files.createDirectories(key(copy.getKey().resolveSibling(".")));
                    PublicFile.replace(copy.getKey(), copy.getValue(), Instant.now());
                }
            }
        } finally {
            LOCK.writeLock().unlock();
        }
    }

    private static void change(Path file, FileWork change) throws IOException {
        // Other files may be on a network file system, where a change would hold the lock for long.
        if (!isKept(file)) {
            change.run();
            return;
        }
        try {
            betweenRestores(change);
        } catch (NoSuchFileException justWiped) {
            restore();
            betweenRestores(change);
        }
    }

    private static void betweenRestores(FileWork change) throws IOException {
        LOCK.readLock().lock();
        try {
            change.run();
        } finally {
            LOCK.readLock().unlock();
        }
    }

    private static boolean isKept(Path file) {
        return DIRS.contains(key(file.resolveSibling("."))) || DIRS.contains(key(file.resolveSibling("..")));
    }

    private static Path key(Path path) {
        return path.toAbsolutePath().normalize();
    }
}
