package org.gpulease.server.store;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Function;
import org.gpulease.api.Text;

/** Records to JSON and back. */
public final class Json {
    private Json() {}

    public static String write(Record value) {
        try {
            return JSON.std.asString(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Reads a record and turns it into a value. Whatever is wrong with the text, the result is an IOException. */
    public static <R extends Record, V> V read(Class<R> type, String text, Function<R, V> check) throws IOException {
        try {
            return check.apply(JSON.std.beanFrom(type, text));
        } catch (RuntimeException e) {
            throw new IOException(Text.cause(e), e);
        }
    }

    public static void requireVersion(int found, int known) {
        if (found != known) {
            throw new IllegalArgumentException("its format is version " + found + ", and this release knows " + known);
        }
    }
}
