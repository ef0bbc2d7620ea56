package org.gpulease.api;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;

/** Writes a file that everyone can read, whatever the umask, and that nobody sees half written. */
public final class PublicFile {
    private PublicFile() {}

    public static void write(Path file, String text, Instant date) throws IOException {
        Path draft = Files.createTempFile(file.resolveSibling("."), ".gpulease", "");
        try {
            Files.writeString(draft, text);
            Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-r--r--"));
            Files.setLastModifiedTime(draft, FileTime.from(date));
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }
}
