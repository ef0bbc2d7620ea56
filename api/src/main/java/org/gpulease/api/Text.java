package org.gpulease.api;

import java.util.regex.Pattern;

/** Makes what users and programs wrote safe to show. */
public final class Text {
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private Text() {}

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
