package org.gpulease.manuals;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The written part of a text, among this package's resources. It has one line that the generated part replaces. */
final class Template {
    private Template() {}

    static String fill(String name, String generated) {
        try (InputStream text = requireNonNull(Template.class.getResourceAsStream(name), name)) {
            return new String(text.readAllBytes(), UTF_8).replace("@GENERATED@\n", generated);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
