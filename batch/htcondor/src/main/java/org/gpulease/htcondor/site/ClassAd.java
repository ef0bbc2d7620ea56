package org.gpulease.htcondor.site;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.gpulease.api.Text;

/** The little of the ClassAd language that is read and written here. */
public final class ClassAd {
    private static final Pattern ESCAPE = Pattern.compile("\\\\([\"\\\\])");

    private ClassAd() {}

    /** A string literal on one line. The old syntax, which HTCondor reads from programs, cannot hold every backslash. */
    public static String quote(String text) {
        return '"' + Text.printable(text).replace('\\', '/').replace("\"", "\\\"") + '"';
    }

    /** Reads lines of {@code Name = value}. Names have no letter case, and strings lose their quotes. */
    public static Map<String, String> parse(List<String> lines) {
        Map<String, String> attributes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (String line : lines) {
            String[] parts = line.split("=", 2);
            if (parts.length == 2) {
                attributes.put(parts[0].strip(), unquote(parts[1].strip()));
            }
        }
        return attributes;
    }

    private static String unquote(String value) {
        return value.length() > 1 && value.startsWith("\"") && value.endsWith("\"")
                ? ESCAPE.matcher(value.substring(1, value.length() - 1)).replaceAll("$1")
                : value;
    }
}
