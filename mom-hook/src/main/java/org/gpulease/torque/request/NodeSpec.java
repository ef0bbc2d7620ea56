package org.gpulease.torque.request;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.lease.ComputeMode;

/** The value of {@code -l nodes=}. Only what concerns GPUs is checked: the rest is Torque's business. */
public record NodeSpec(List<Part> parts, List<String> suffixes) {
    /** Every suffix is read again for every part. */
    private static final int MOST_SUFFIXES = 32;

    /** What Torque gives a job that names no nodes. */
    public static final NodeSpec ONE_PROCESSOR = parse("1");

    /**
     * One of the terms between {@code +} signs: {@code count} chunks, each on one host. Several chunks may share a host.
     *
     * @param name what stands in place of a count: a host or a property, which only the server can tell apart
     * @param gpus for each chunk
     * @param properties the other words, in order
     */
    public record Part(
            int count, Optional<String> name, int ppn, int gpus, Optional<ComputeMode> mode, List<String> properties) {
        public Part {
            properties = List.copyOf(properties);
        }

        /** The name and the properties. */
        public List<String> labels() {
            return Stream.concat(name.stream(), properties.stream()).toList();
        }

        private String withoutGpus(String property) {
            List<String> words = new ArrayList<>(List.of(name.orElse(Integer.toString(count)), "ppn=" + ppn));
            words.addAll(properties);
            if (!labels().contains(property)) {
                words.add(property);
            }
            return String.join(":", words);
        }
    }

    public NodeSpec {
        parts = List.copyOf(parts);
        suffixes = List.copyOf(suffixes);
    }

    /** Reads any text, and throws a {@link Failure} only if what it says of GPUs makes no sense. */
    public static NodeSpec parse(String text) {
        List<String> sections = split(text, "#");
        List<String> suffixes = sections.subList(1, sections.size());
        if (suffixes.size() > MOST_SUFFIXES) {
            throw GpuWords.refusal("nodes=" + text, "has more than " + MOST_SUFFIXES + " # signs");
        }
        List<Part> parts = split(sections.get(0), "+").stream()
                .map(part -> part(split(part, ":"), suffixes))
                .toList();
        boolean hasGpus = parts.stream().anyMatch(part -> part.gpus() > 0);
        return new NodeSpec(
                parts,
                suffixes.stream()
                        .filter(word -> !GpuWords.isCount(word) && !(hasGpus && GpuWords.isOption(word)))
                        .toList());
    }

    /** As Torque does, this takes each {@code #} suffix as a word of every part, and a mode only after a count. */
    private static Part part(List<String> own, List<String> suffixes) {
        List<String> words = Stream.concat(own.stream(), suffixes.stream()).toList();
        OptionalInt count = GpuWords.number(words.get(0));
        Optional<String> name = Optional.empty();
        int ppn = 1;
        OptionalInt gpus = OptionalInt.empty();
        Optional<ComputeMode> mode = Optional.empty();
        List<String> properties = new ArrayList<>();
        for (int at = count.isPresent() ? 1 : 0; at < words.size(); at++) {
            String word = words.get(at);
            OptionalInt processors = word.startsWith("ppn=") ? GpuWords.number(word.substring(4)) : OptionalInt.empty();
            if (processors.isPresent()) {
                ppn = Math.max(1, processors.getAsInt());
            } else if (GpuWords.isCount(word)) {
                gpus = OptionalInt.of(GpuWords.count(word.substring(word.indexOf('=') + 1), word));
            } else if (gpus.isPresent() && GpuWords.isOption(word)) {
                mode = GpuWords.modeAfter(word, mode);
            } else if (at == 0 && !word.isEmpty()) {
                name = Optional.of(word);
            } else if (at < own.size() && !word.isEmpty()) {
                properties.add(word);
            }
        }
        return new Part(Math.max(1, count.orElse(1)), name, ppn, gpus.orElse(0), mode, properties);
    }

    private static List<String> split(String text, String separator) {
        return Stream.of(text.split(Pattern.quote(separator), -1))
                .map(String::strip)
                .toList();
    }

    public boolean hasGpus() {
        return parts.stream().anyMatch(part -> part.gpus() > 0);
    }

    /** The processors of all chunks. */
    public long slots() {
        return parts.stream()
                .mapToLong(part -> (long) part.count() * part.ppn())
                .sum();
    }

    /** Every word that may be a node property. */
    public List<String> labels() {
        return Stream.concat(parts.stream().flatMap(part -> part.labels().stream()), suffixes.stream())
                .toList();
    }

    /** A job has one mode, and as in Torque the last one named counts. */
    public Optional<ComputeMode> mode() {
        return parts.stream().flatMap(part -> part.mode().stream()).reduce((earlier, later) -> later);
    }

    /** The text of this request with nothing about GPUs, and with the property in every part. */
    public String withoutGpus(String property) {
        return parts.stream().map(part -> part.withoutGpus(property)).collect(joining("+"))
                + suffixes.stream().map(suffix -> "#" + suffix).collect(joining());
    }
}
