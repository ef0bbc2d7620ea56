package org.gpulease.torque.maui;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the output of {@code qstat -x} and {@code pbsnodes -x}. An XML parser would refuse all of it for one control
 * character in one user's variable. But no value can pose as a tag there, whereas in {@code qstat -f} one with a line
 * break can pose as an attribute.
 */
public final class TorqueXml {
    private static final Pattern TAG = Pattern.compile("<(/?)([^<>]*+)>([^<]*+)");

    private TorqueXml() {}

    /** Each complete element of that name, as its values by path: {@code queue}, {@code Resource_List.nodes}. */
    public static <T> List<T> read(String text, String element, Function<Map<String, String>, T> convert) {
        List<T> found = new ArrayList<>();
        Map<String, String> values = new HashMap<>();
        Deque<String> path = new ArrayDeque<>();
        for (Matcher tag = TAG.matcher(text); tag.find(); ) {
            boolean opens = tag.group(1).isEmpty();
            if (tag.group(2).equals(element)) {
                if (!opens) {
                    found.add(convert.apply(values));
                }
                values = new HashMap<>();
                path.clear();
            } else if (opens) {
                path.addLast(tag.group(2));
                values.put(String.join(".", path), unescape(tag.group(3)));
            } else {
                path.pollLast();
            }
        }
        return found;
    }

    private static String unescape(String value) {
        return value.replace("&lt;", "<")
                .replace("&gt;", ">")
                .replace("&quot;", "\"")
                .replace("&apos;", "'")
                .replace("&amp;", "&");
    }
}
