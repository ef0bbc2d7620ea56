package org.gpulease.api;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.function.Function;

/** Records to JSON and back, for stored files, peers and {@code --json}. Each record checks its own fields. */
public final class Json {
    private static final JSON PRETTY =
            JSON.std.with(JSON.Feature.PRETTY_PRINT_OUTPUT, JSON.Feature.WRITE_RECORD_FIELDS_IN_DECLARATION_ORDER);

    private Json() {}

    public static String write(Record value) {
        return write(JSON.std, value);
    }

    /** Indented, in the order of its fields, and with a last newline. */
    public static String pretty(Object value) {
        return write(PRETTY, value) + "\n";
    }

    private static String write(JSON writer, Object value) {
        try {
            return writer.asString(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static <R extends Record> R read(Class<R> type, String text) throws IOException {
        return read(type, text, Function.identity());
    }

    /** Reads a record and turns it into a value. Whatever is wrong with the text, the result is an IOException. */
    public static <R extends Record, V> V read(Class<R> type, String text, Function<R, V> convert) throws IOException {
        try {
            return convert.apply(requireNonNull(JSON.std.beanFrom(type, text)));
        } catch (IOException | RuntimeException e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new IOException(Text.printable(Objects.toString(cause.getMessage(), "a field is missing")), e);
        }
    }
}
