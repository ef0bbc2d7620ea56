package org.gpulease.node.proc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.gpulease.node.os.Libc;

/** Reads the small files of /proc, of which a grant needs dozens. */
final class ProcFile {
    /** An environment can be this long. */
    private static final int LONGEST = 4 << 20;

    private static final int USUAL = 2048;

    /** ENFILE and EMFILE. Java gives no errno, only libc's words for it, which are in the daemon's language. */
    private static final List<String> OUT_OF_DESCRIPTORS = List.of(Libc.strerror(23), Libc.strerror(24));

    private ProcFile() {}

    /** What follows the name in /proc/PID/stat, if that is whole: element N - 3 is field N of proc(5). */
    static Optional<String[]> fields(String stat) {
        int nameEnd = stat.lastIndexOf(") ");
        return nameEnd < 0
                ? Optional.empty()
                : Optional.of(stat.substring(nameEnd + 2).strip().split(" ", -1));
    }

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
        } catch (IOException e) {
            // Taking that for a process's end would give its GPU away.
            if (OUT_OF_DESCRIPTORS.stream().anyMatch(String.valueOf(e.getMessage())::contains)) {
                throw new UncheckedIOException(e);
            }
            return Optional.empty();
        }
    }
}
