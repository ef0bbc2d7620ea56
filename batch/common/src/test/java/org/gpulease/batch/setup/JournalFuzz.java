package org.gpulease.batch.setup;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpulease.api.Failure;

/** Setup's record of what to undo. */
public final class JournalFuzz {
    private static final Path DIR = Path.of(System.getProperty("java.io.tmpdir"));

    private JournalFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        Files.write(DIR.resolve("setup.properties"), input);
        Journal journal;
        try {
            journal = new Journal(DIR);
        } catch (Failure refusal) {
            return;
        }
        journal.note("added");
        assertEquals(journal.under(""), new Journal(DIR).under(""));
    }
}
