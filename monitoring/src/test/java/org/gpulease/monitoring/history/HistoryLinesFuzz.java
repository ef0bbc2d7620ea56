package org.gpulease.monitoring.history;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A file of the usage history. */
public final class HistoryLinesFuzz {
    private HistoryLinesFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        List<Entry> entries = new ArrayList<>();
        EntryLines.read(new ByteArrayInputStream(input), input.length, entries::add);
        byte[] written = EntryLines.write(entries);
        List<Entry> reread = new ArrayList<>();
        assertEquals(0, EntryLines.read(new ByteArrayInputStream(written), written.length, reread::add));
        assertEquals(entries.size(), reread.size());
    }
}
