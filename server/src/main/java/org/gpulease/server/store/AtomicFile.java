package org.gpulease.server.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import org.gpulease.api.KeptFiles;

/** Replaces a file whole, so that a crash leaves the old text or the new. The run dir need not outlast a reboot. */
public final class AtomicFile {
    private AtomicFile() {}

    public static void write(Path file, String text) throws IOException {
        // Outside the file's own directory, so that readers never meet half a file.
        Path draft = file.resolveSibling(
                "../" + RunDir.DRAFTS + "/" + Thread.currentThread().getName());
        KeptFiles.write(
                file, text, () -> Files.move(Files.writeString(draft, text), file, StandardCopyOption.ATOMIC_MOVE));
    }

    /** For the state dir, where it must outlast a loss of power too. */
    static void writeDurably(Path file, String text) throws IOException {
        Path draft = file.resolveSibling(".draft");
        Files.writeString(
                draft, text, StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING, StandardOpenOption.SYNC);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        try (var dir = FileChannel.open(file.resolveSibling("."))) {
            dir.force(true);
        }
    }
}
