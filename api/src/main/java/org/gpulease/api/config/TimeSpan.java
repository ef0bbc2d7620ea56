package org.gpulease.api.config;

import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Reads a length of time as people write it. A bare number is seconds. */
public final class TimeSpan {
    private static final String NUMBER = "(\\d{1,6}(?:\\.\\d{1,6})?)";
    private static final Pattern UNITS =
            Pattern.compile("(?:%1$s ?d ?)?(?:%1$s ?h ?)?(?:%1$s ?m(?:in)? ?)?(?:%1$s ?s?)?".formatted(NUMBER));
    private static final Pattern WALLTIME = Pattern.compile("(?:(\\d{1,4}):)??(\\d{1,6}):(\\d\\d):(\\d\\d)");

    private TimeSpan() {}

    public static Duration parse(String text) {
        Matcher parts =
                (text.contains(":") ? WALLTIME : UNITS).matcher(text.strip().toLowerCase(Locale.ROOT));
        if (text.isBlank() || !parts.matches()) {
            throw new TypeConversionException("'" + text + "' is not a time; write, say, 30s, 10m, 1h30m or 01:30:00");
        }
        double seconds = ((number(parts, 1) * 24 + number(parts, 2)) * 60 + number(parts, 3)) * 60 + number(parts, 4);
        return Duration.ofMillis(Math.round(seconds * 1000));
    }

    private static double number(Matcher parts, int group) {
        return Double.parseDouble(Objects.requireNonNullElse(parts.group(group), "0"));
    }

    /** As in "1h30m", to the nearest second. */
    public static String format(Duration time) {
        return Duration.ofSeconds(time.plusMillis(500).toSeconds())
                .toString()
                .substring(2)
                .toLowerCase(Locale.ROOT);
    }
}
