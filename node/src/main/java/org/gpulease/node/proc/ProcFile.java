package org.gpulease.node.proc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;

/** Reads the small files of /proc, of which a grant needs dozens. */
final class ProcFile {
    /** An environment can be this long. */
    private static final int LONGEST = 4 << 20;

    private static final int USUAL = 2048;

    private ProcFile() {}

    /** The text of /proc/NAME, or empty if it is gone or hidden. */
    static Optional<String> read(String name) {
        try (var file = new FileInputStream("/proc/" + name)) {
            byte[] bytes = new byte[USUAL];
            int length = file.readNBytes(bytes, 0, USUAL);
            while (length == bytes.length && length < LONGEST) {
                bytes = Arrays.copyOf(bytes, 2 * length);
                length += file.readNBytes(bytes, length, length);
            }
            return Optional.of(new String(bytes, 0, length, UTF_8));
        } catch (IOException goneOrHidden) {
            return Optional.empty();
        }
    }
}
