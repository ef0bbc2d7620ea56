package org.gpulease.api;

import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/** Makes what users and programs wrote safe to show. */
public final class Text {
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    /** Java puts these reasons in the exception's class, and only the path in its message. */
    private static final Map<Class<?>, String> REASONS = Map.of(
            NoSuchFileException.class, ": No such file or directory",
            AccessDeniedException.class, ": Permission denied",
            FileAlreadyExistsException.class, ": File exists",
            NotDirectoryException.class, ": Not a directory",
            DirectoryNotEmptyException.class, ": Directory not empty");

    private Text() {}

    /** Why input or output failed, in the system's words. */
    public static String cause(Exception failed) {
        Throwable cause =
                failed instanceof UncheckedIOException wrapper ? Objects.requireNonNull(wrapper.getCause()) : failed;
        return printable(Objects.requireNonNullElseGet(cause.getMessage(), cause::toString)
                + REASONS.getOrDefault(cause.getClass(), ""));
    }

    /** The text on one line, with nothing that a terminal would obey. */
    public static String printable(String text) {
        return UNPRINTABLE.matcher(text).replaceAll("?");
    }

    /** As in "1 GPU" and "2 GPUs". */
    public static String gpus(int count) {
        return count(count, "GPU");
    }

    /** As in "1 host" and "2 hosts". */
    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
