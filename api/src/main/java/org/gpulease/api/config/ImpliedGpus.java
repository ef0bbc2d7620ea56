package org.gpulease.api.config;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** How many GPUs per host a job is given that asks for none, by its queue or a node property that it requests. */
public record ImpliedGpus(Map<String, Integer> byQueue, Map<String, Integer> byProperty) {
    private static final Pattern RULE =
            Pattern.compile("\\s*(queue|property)\\s*:\\s*([^\\s=]+)\\s*=(.*)", Pattern.CASE_INSENSITIVE);
    public static final ImpliedGpus NONE = new ImpliedGpus(Map.of(), Map.of());

    public ImpliedGpus {
        byQueue = Map.copyOf(byQueue);
        byProperty = Map.copyOf(byProperty);
    }

    /** The largest count that applies, or 0. */
    public int perHost(String queue, Collection<String> properties) {
        return properties.stream()
                .mapToInt(property -> byProperty.getOrDefault(property, 0))
                .reduce(byQueue.getOrDefault(queue, 0), Math::max);
    }

    static ImpliedGpus parse(String text) {
        Map<String, Integer> queues = new HashMap<>();
        Map<String, Integer> properties = new HashMap<>();
        for (String rule : text.split(",", -1)) {
            Matcher parts = RULE.matcher(rule);
            if (parts.matches()) {
                (parts.group(1).equalsIgnoreCase("queue") ? queues : properties)
                        .put(parts.group(2), Arguments.count(parts.group(3)));
            } else if (!rule.isBlank()) {
                throw new TypeConversionException(
                        "'" + rule.strip() + "' is not a rule; write queue:NAME=COUNT or property:NAME=COUNT");
            }
        }
        return new ImpliedGpus(queues, properties);
    }
}
