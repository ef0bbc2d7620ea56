package org.gpulease.slurm;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;

/** Slurm's short form for lists of names, as in {@code gpu[01-03,7],login}. */
final class HostList {
    private static final int MOST_NAMES = 1 << 17;
    private static final Pattern RANGE = Pattern.compile("([0-9]{1,9})(?:-([0-9]{1,9}))?");
    private static final Pattern ITEM = Pattern.compile("(?:[^,\\[\\s]++|\\[[^\\]]*+\\]?)++");

    private HostList() {}

    static List<String> expand(String list) {
        List<String> names = new ArrayList<>();
        ITEM.matcher(list).results().forEach(item -> expand("", item.group(), names));
        return names;
    }

    /** The numbers of a list such as {@code 0-2,5}. */
    static List<Integer> numbers(String ranges) {
        return expand("[" + ranges + "]").stream().map(Integer::valueOf).toList();
    }

    private static void expand(String head, String rest, List<String> names) {
        int open = rest.indexOf('[');
        int close = rest.indexOf(']');
        if (open < 0) {
            if (names.size() == MOST_NAMES) {
                throw new Failure(
                        ExitCode.FAILED, "a list in Slurm's form has over " + MOST_NAMES + " names; check its ranges");
            }
            names.add(head + rest);
            return;
        }
        for (String text : rest.substring(open + 1, Math.max(open + 1, close)).split(",", -1)) {
            Matcher range = RANGE.matcher(text);
            if (!range.matches()) {
                throw new Failure(
                        ExitCode.FAILED,
                        "'" + head + rest + "' is not a list in Slurm's form; write it as in n[1-4,7]");
            }
            String low = range.group(1);
            int high = Integer.parseInt(Objects.requireNonNullElse(range.group(2), low));
            for (int number = Integer.parseInt(low); number <= high; number++) {
                String digits = Integer.toString(number);
                String padded = "0".repeat(Math.max(0, low.length() - digits.length())) + digits;
                expand(head + rest.substring(0, open) + padded, rest.substring(close + 1), names);
            }
        }
    }
}
