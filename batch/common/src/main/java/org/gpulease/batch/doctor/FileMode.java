package org.gpulease.batch.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file's owner and mode, after following links. */
public record FileMode(int uid, int bits) {
    private static final int TYPE = 0170000;
    private static final int REGULAR = 0100000;

    public static FileMode of(Path file) throws IOException {
        return new FileMode(
                (Integer) Files.getAttribute(file, "unix:uid"), (Integer) Files.getAttribute(file, "unix:mode"));
    }

    public boolean isRegular() {
        return (bits & TYPE) == REGULAR;
    }

    public boolean hasAll(int wanted) {
        return (bits & wanted) == wanted;
    }

    public boolean hasAny(int wanted) {
        return (bits & wanted) != 0;
    }

    @Override
    public String toString() {
        return "uid %d, mode %03o".formatted(uid, bits & 07777);
    }
}
