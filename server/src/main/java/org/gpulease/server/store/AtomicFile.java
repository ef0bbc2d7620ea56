package org.gpulease.server.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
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
}
