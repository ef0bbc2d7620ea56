package org.gpulease.api.config;

import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Host names as admins write them, as in {@code login gpu[01-16,20]}. */
public record HostList(List<String> names) {
    public static final int MOST_HOSTS = 20_000;

    private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,252}");
    private static final Pattern ITEM = Pattern.compile("(?:[^\\s,\\[]++|\\[[^\\]]*+\\]?)++");
    private static final Pattern SERIES = Pattern.compile("([^\\[]*)\\[([^\\]]*)\\]([^\\[]*)");
    private static final Pattern RANGE = Pattern.compile("\\s*(\\d{1,9})\\s*(?:-\\s*(\\d{1,9})\\s*)?");

    public HostList {
        names = List.copyOf(names);
    }

    static final class Converter implements ITypeConverter<HostList> {
        @Override
        public HostList convert(String text) {
            List<String> names = ITEM.matcher(text)
                    .results()
                    .map(item -> expand(item.group()))
                    .flatMap(List::stream)
                    .limit(MOST_HOSTS + 1)
                    .toList();
            if (names.isEmpty()) {
                throw malformed(text);
            } else if (names.size() > MOST_HOSTS) {
                throw new TypeConversionException("that is over " + MOST_HOSTS + " hosts; check the ranges");
            }
            return new HostList(names);
        }

        private static List<String> expand(String item) {
            Matcher series = SERIES.matcher(item);
            List<String> names = series.matches()
                    ? Stream.of(series.group(2).split(",", -1))
                            .flatMap(range -> numbers(range, item))
                            .limit(MOST_HOSTS + 1)
                            .map(number -> series.group(1) + number + series.group(3))
                            .toList()
                    : List.of(item);
            if (!names.stream().allMatch(NAME.asMatchPredicate())) {
                throw malformed(item);
            }
            return names;
        }

        /** Each has at least as many digits as the first. */
        private static Stream<String> numbers(String text, String item) {
            Matcher range = RANGE.matcher(text);
            if (!range.matches()) {
                throw malformed(item);
            }
            String first = range.group(1);
            int last = Integer.parseInt(Objects.requireNonNullElse(range.group(2), first));
            if (last < Integer.parseInt(first)) {
                throw malformed(item);
            }
            return IntStream.rangeClosed(Integer.parseInt(first), last)
                    .mapToObj(Integer::toString)
                    .map(number -> "0".repeat(Math.max(0, first.length() - number.length())) + number);
        }

        private static TypeConversionException malformed(String item) {
            return new TypeConversionException(
                    "'" + item + "' is not a host or a series of hosts; write, say, login,gpu[01-16,20]");
        }
    }
}
