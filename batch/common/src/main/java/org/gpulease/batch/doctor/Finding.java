package org.gpulease.batch.doctor;

import java.util.List;
import java.util.regex.Pattern;

/**
 * One thing that a check saw.
 *
 * @param remedy a command wherever one will do; "" if all is well
 */
public record Finding(Level level, String text, String remedy) {
    public enum Level {
        OK,
        /** Jobs run, but the admin should know. */
        WARN,
        FAIL
    }

    private static final int MOST_NAMES = 6;
    private static final Pattern PLAIN_WORD = Pattern.compile("[\\w@%+=:,./-]+");

    public static Finding ok(String text) {
        return new Finding(Level.OK, text, "");
    }

    public static Finding warn(String text, String remedy) {
        return new Finding(Level.WARN, text, remedy);
    }

    public static Finding fail(String text, String remedy) {
        return new Finding(Level.FAIL, text, remedy);
    }

    /** From one of the product's usual messages: the cause, a semicolon, the remedy. */
    public static Finding fail(String message) {
        String[] parts = message.split("; ", 2);
        return fail(parts[0], parts.length > 1 ? parts[1] : "");
    }

    /** As one of the product's usual messages. */
    public String message() {
        return text + "; " + remedy;
    }

    /** The faults, or else one finding that says what is well. */
    public static List<Finding> orOk(List<Finding> faults, String text) {
        return faults.isEmpty() ? List.of(ok(text)) : faults;
    }

    /** The first few names, and how many more there are. */
    public static String some(List<String> names) {
        int shown = Math.min(names.size(), MOST_NAMES);
        return String.join(", ", names.subList(0, shown))
                + (shown < names.size() ? " and " + (names.size() - shown) + " more" : "");
    }

    /** Makes a name one word of a remedy, which an admin will paste into root's shell. */
    public static String word(Object name) {
        String text = name.toString();
        return PLAIN_WORD.matcher(text).matches() ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
