package org.gpulease.api;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The short form for lists of names that admins and Slurm write, as in {@code login,gpu[01-16,20]}. */
public final class Ranges {
    private static final int MOST_NAMES = 1 << 17;
    private static final Pattern ITEM = Pattern.compile("(?:[^\\s,\\[]++|\\[[^\\]]*+\\]?)++");
    private static final Pattern RANGE = Pattern.compile("\\s*(\\d{1,9})\\s*(?:-\\s*(\\d{1,9})\\s*)?");

    private Ranges() {}

    /** Each name. A number has at least as many digits as the first of its range. */
    public static List<String> expand(String list) {
        List<String> names = new ArrayList<>();
        ITEM.matcher(list).results().forEach(item -> expand("", item.group(), names));
        return names;
    }

    /** The numbers of a list such as {@code 0-2,5}. */
    public static List<Integer> numbers(String ranges) {
        return expand("[" + ranges + "]").stream().map(Integer::valueOf).toList();
    }

    /** The list that {@link #numbers} reads. */
    public static String of(List<Integer> numbers) {
        var left = new BitSet();
        numbers.forEach(left::set);
        var ranges = new StringJoiner(",");
        int first = left.nextSetBit(0);
        while (first >= 0) {
            int last = left.nextClearBit(first) - 1;
            ranges.add(first == last ? Integer.toString(first) : first + "-" + last);
            first = left.nextSetBit(last + 1);
        }
        return ranges.toString();
    }

    private static void expand(String head, String rest, List<String> names) {
        int open = rest.indexOf('[');
        int close = rest.indexOf(']');
        if (open < 0) {
            if (names.size() == MOST_NAMES) {
                throw new Failure("a list has over " + MOST_NAMES + " names; check its ranges");
            }
            names.add(head + rest);
            return;
        }
        for (String text : rest.substring(open + 1, Math.max(open + 1, close)).split(",", -1)) {
            Matcher range = RANGE.matcher(text);
            if (!range.matches()) {
                throw malformed(head + rest);
            }
            String first = range.group(1);
            int last = Integer.parseInt(Objects.requireNonNullElse(range.group(2), first));
            if (last < Integer.parseInt(first)) {
                throw malformed(head + rest);
            }
            for (int number = Integer.parseInt(first); number <= last; number++) {
                String digits = Integer.toString(number);
                String padded = "0".repeat(Math.max(0, first.length() - digits.length())) + digits;
                expand(head + rest.substring(0, open) + padded, rest.substring(close + 1), names);
            }
        }
    }

    public static Failure malformed(String item) {
        return new Failure("'" + item + "' is not a name or a series of names; write, say, login,gpu[01-16,20]");
    }
}
