package org.gpulease.api;

import static java.nio.charset.StandardCharsets.UTF_8;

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
        KeptFiles.write(file, text, () -> replace(file, text.getBytes(UTF_8), date));
    }

    static void replace(Path file, byte[] content, Instant date) throws IOException {
        Path draft = Files.createTempFile(file.resolveSibling("."), ".gpulease", "");
        try {
            Files.write(draft, content);
            Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-r--r--"));
            Files.setLastModifiedTime(draft, FileTime.from(date));
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }
}
