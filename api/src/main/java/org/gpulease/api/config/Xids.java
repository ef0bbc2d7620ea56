package org.gpulease.api.config;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.util.Set;
import java.util.stream.Stream;

/** A set of the NVIDIA driver's error numbers. */
public record Xids(Set<Integer> numbers) {
    /** Double-bit ECC, NVLink, fallen off the bus, and those for which NVIDIA prescribes a reset but an application's. */
    static final Xids FATAL = new Xids(Set.of(46, 48, 62, 64, 74, 79, 95, 110, 119, 120, 136, 140, 143, 155, 156, 158));

    @Override
    public String toString() {
        return numbers.stream().sorted().map(String::valueOf).collect(joining(","));
    }

    static Xids parse(String text) {
        return new Xids(
                text.strip().equalsIgnoreCase("none")
                        ? Set.of()
                        : Stream.of(text.strip().split("[\\s,]+"))
                                .map(Arguments::count)
                                .collect(toSet()));
    }
}
