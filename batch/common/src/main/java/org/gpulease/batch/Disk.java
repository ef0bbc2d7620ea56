package org.gpulease.batch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;

/** Changes to files, each of which is whole or not made at all, and outlasts a loss of power. A character is a byte. */
public final class Disk {
    private static final String DRAFT = ".gpulease-draft.";
    private static final Path HOST_NAME = Path.of("/proc/sys/kernel/hostname");

    private Disk() {}

    public static boolean exists(Path file) {
        return Files.exists(file, LinkOption.NOFOLLOW_LINKS);
    }

    /** The text, or "" if there is no such file. A pattern needs (?d), or takes UTF-8's byte 0x85 for a line end. */
    public static String read(Path file) throws IOException {
        try {
            return Files.readString(file, ISO_8859_1);
        } catch (NoSuchFileException none) {
            return "";
        }
    }

    public static List<Path> list(Path dir) throws IOException {
        try (Stream<Path> files = Files.list(dir)) {
            return files.sorted().toList();
        } catch (NoSuchFileException none) {
            return List.of();
        }
    }

    /** Changes the text as an editor would: through a link, and keeping owner, mode and extended attributes. */
    public static void edit(Path file, String text) throws IOException {
        if (!Files.exists(file)) {
            create(file, text, "rw-r--r--");
            return;
        }
        Path real = file.toRealPath();
        Path draft = Files.copy(real, dropDraft(real), StandardCopyOption.COPY_ATTRIBUTES, LinkOption.NOFOLLOW_LINKS);
        fill(draft, text, StandardOpenOption.TRUNCATE_EXISTING);
        replace(draft, real);
    }

    /** Puts a new file in the place of whatever has the name. */
    public static void create(Path file, String text, String permissions) throws IOException {
        Path draft = dropDraft(file);
        fill(draft, text, StandardOpenOption.CREATE_NEW);
        Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString(permissions));
        replace(draft, file);
    }

    /** Gives a file or a symbolic link a second name, or across file systems an exact copy. */
    public static void duplicate(Path from, Path to) throws IOException {
        Path draft = dropDraft(to);
        try {
            Files.createLink(draft, from);
        } catch (IOException otherFileSystem) {
            Files.copy(from, draft, StandardCopyOption.COPY_ATTRIBUTES, LinkOption.NOFOLLOW_LINKS);
        }
        replace(draft, to);
        // Renaming one of a file's names to another does nothing.
        dropDraft(to);
    }

    /**
     * Deletes what a killed run may have left beside the file, and gives its name. That has the host's in it, since
     * hosts may share the directory, and set-up's lock holds only on one.
     */
    public static Path dropDraft(Path file) throws IOException {
        Path draft = file.resolveSibling(DRAFT + read(HOST_NAME).strip().replaceAll("[^\\w.-]", "_"));
        if (exists(draft)) {
            Files.delete(draft);
        }
        return draft;
    }

    /** Whether it is on a network file system, where other hosts may depend on it and undoing must leave it. */
    public static boolean isShared(Path file) {
        try {
            return Files.getFileStore(file)
                    .type()
                    .matches("nfs.*|lustre|gpfs|beegfs|ceph|cifs|smb3|panfs|wekafs|fuse.*");
        } catch (IOException absentOrInAChroot) {
            return false;
        }
    }

    public static void deleteIfEmpty(Path dir) throws IOException {
        if (list(dir).isEmpty()) {
            Files.deleteIfExists(dir);
        }
    }

    private static void fill(Path draft, String text, StandardOpenOption how) throws IOException {
        Files.writeString(
                draft,
                text,
                ISO_8859_1,
                how,
                StandardOpenOption.WRITE,
                StandardOpenOption.SYNC,
                LinkOption.NOFOLLOW_LINKS);
    }

    private static void replace(Path draft, Path file) throws IOException {
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        try (FileChannel dir = FileChannel.open(file.resolveSibling("."))) {
            dir.force(true);
        }
    }
}
