package org.gpulease.commands;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.api.config.TimeSpan;
import picocli.CommandLine.TypeConversionException;

/** A time that somebody typed: a date, with or without a time of day, or how long ago. */
@FunctionalInterface
interface Moment {
    /** With a unit, since "2027" and "08:00:00" could be either kind. */
    Pattern AGO = Pattern.compile("[^:]*[DHMNS]");

    Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d(T[\\d:.]+(Z|[+-][\\d:]+)?)?");

    Instant at(Instant now);

    static Moment parse(String text) {
        String typed = text.strip().toUpperCase(Locale.ROOT);
        Matcher date = DATE.matcher(typed.replace(' ', 'T'));
        try {
            if (date.matches()) {
                Instant time = instant(date);
                return now -> time;
            } else if (AGO.matcher(typed).matches()) {
                Duration ago = TimeSpan.parse(typed);
                return now -> now.minus(ago);
            }
        } catch (DateTimeParseException | TypeConversionException e) {
            throw notATime(text);
        }
        throw notATime(text);
    }

    private static Instant instant(Matcher date) {
        if (date.group(2) != null) {
            return OffsetDateTime.parse(date.group()).toInstant();
        }
        LocalDateTime local = date.group(1) == null
                ? LocalDate.parse(date.group()).atStartOfDay()
                : LocalDateTime.parse(date.group());
        return local.atZone(ZoneId.systemDefault()).toInstant();
    }

    private static TypeConversionException notATime(String text) {
        return new TypeConversionException("'" + text
                + "' is neither a date nor how long ago; write, say, 2027-01-31, 2027-01-31T08:00, 7d or 12h");
    }
}
