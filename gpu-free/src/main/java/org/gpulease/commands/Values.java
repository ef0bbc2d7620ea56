package org.gpulease.commands;

import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.lease.Capability;
import org.gpulease.lease.ComputeMode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads option values as people write them. */
final class Values {
    private static final Pattern DOTTED = Pattern.compile("(\\d{1,2})(?:\\.(\\d))?");
    private static final Pattern SIZE = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,6})?) ?([mgt])(?:i?b)?");

    private Values() {}

    private static Matcher match(Pattern pattern, String text, String what, String examples) {
        Matcher matcher = pattern.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (text.isBlank() || !matcher.matches()) {
            throw new TypeConversionException("'" + text + "' is not " + what + "; write, say, " + examples);
        }
        return matcher;
    }

    private static double number(Matcher matcher, int group) {
        String digits = matcher.group(group);
        return digits == null ? 0 : Double.parseDouble(digits);
    }

    static Long bytes(String text) {
        Matcher parts = match(SIZE, text, "a size with a unit", "10G or 512M");
        double size = number(parts, 1);
        // An "80 GB" card reports 79.6 GiB, so whole gigabytes count to the nearest one.
        if (parts.group(2).equals("g") && size == Math.rint(size)) {
            size = Math.max(0, size - 0.5);
        }
        return Math.round(size * (1L << (20 + 10 * "mgt".indexOf(parts.group(2)))));
    }

    static Capability capability(String text) {
        Matcher parts = match(DOTTED, text, "a compute capability", "7.0 or 8.6");
        return new Capability((int) number(parts, 1), (int) number(parts, 2));
    }

    static final class LeaseMode implements ITypeConverter<ComputeMode>, Iterable<String> {
        private static final Pattern NAME = Pattern.compile("default|exclusive[-_]process");

        @Override
        public Iterator<String> iterator() {
            return List.of("default", "exclusive_process").iterator();
        }

        @Override
        public ComputeMode convert(String text) {
            return ComputeMode.named(match(NAME, text, "a mode for a lease", "default or exclusive_process")
                    .group()
                    .replace('-', '_'));
        }
    }
}
