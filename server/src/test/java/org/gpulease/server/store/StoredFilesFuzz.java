package org.gpulease.server.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.io.IOException;
import java.util.Optional;
import java.util.function.Function;
import org.gpulease.api.Json;

/** A lease's file and its name, a GPU's saved mode, and its marks. */
public final class StoredFilesFuzz {
    private static final int LONGEST_FILE_NAME = 255;

    private StoredFilesFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        String text = new String(input, UTF_8);
        reread(StoredLease.class, text, stored -> StoredLease.of(stored.toLease()))
                .ifPresent(stored -> assertNotNull(LeaseFileName.of(stored.toLease())));
        reread(
                ModeStore.StoredMode.class,
                text,
                stored -> new ModeStore.StoredMode(1, stored.toMode().toString()));
        reread(Marks.Mark.class, text, Function.identity());
        if (input.length <= LONGEST_FILE_NAME) {
            renamed(text).ifPresent(name -> assertEquals(Optional.of(name), renamed(name)));
        }
    }

    private static Optional<String> renamed(String name) {
        return LeaseFileName.parse(name, count -> Optional.empty()).map(LeaseFileName::of);
    }

    /** Gives the record unless the text is refused, having checked that it writes and reads back the same. */
    public static <R extends Record> Optional<R> reread(Class<R> type, String text, Function<R, R> check)
            throws IOException {
        R read;
        try {
            read = Json.read(type, text, check);
        } catch (IOException refusal) {
            return Optional.empty();
        }
        assertEquals(read, Json.read(type, Json.write(read), check));
        return Optional.of(read);
    }
}
