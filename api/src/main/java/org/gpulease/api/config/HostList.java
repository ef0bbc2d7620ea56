package org.gpulease.api.config;

import java.util.List;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;
import org.gpulease.api.Ranges;
import picocli.CommandLine.TypeConversionException;

/** Host names, which may be given as {@link Ranges}. */
public record HostList(List<String> names) {
    public static final int MOST_HOSTS = 20_000;

    private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,252}");

    public HostList {
        names = List.copyOf(names);
    }

    static HostList parse(String text) {
        try {
            List<String> names = Ranges.expand(text);
            if (names.isEmpty() || !names.stream().allMatch(NAME.asMatchPredicate())) {
                throw Ranges.malformed(text);
            } else if (names.size() > MOST_HOSTS) {
                throw new TypeConversionException("that is over " + MOST_HOSTS + " hosts; check the ranges");
            }
            return new HostList(names);
        } catch (Failure e) {
            throw new TypeConversionException(e.getMessage());
        }
    }
}
