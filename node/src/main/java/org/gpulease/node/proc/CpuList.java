package org.gpulease.node.proc;

import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The kernel's way to write a set of processors, as in {@code 0-19,40-59}. */
public final class CpuList {
    private static final Pattern RANGES = Pattern.compile("(\\d{1,4})(?:-(\\d{1,4}))?");

    private CpuList() {}

    public static boolean isValid(String text) {
        return Stream.of(text.split(",", -1))
                .allMatch(range -> RANGES.matcher(range.strip()).matches());
    }

    public static Set<Integer> parse(String text) {
        return RANGES.matcher(text)
                .results()
                .flatMapToInt(range -> IntStream.rangeClosed(
                        Integer.parseInt(range.group(1)),
                        Integer.parseInt(Objects.requireNonNullElse(range.group(2), range.group(1)))))
                .boxed()
                .collect(Collectors.toUnmodifiableSet());
    }
}
