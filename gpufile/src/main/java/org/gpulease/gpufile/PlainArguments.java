package org.gpulease.gpufile;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A command line of the usual sort, read without picocli, which takes several times as long to load as the JVM does.
 * Anything else is left to {@link AnyArguments}: help, mistakes, a repeated option, or {@code --name=value}.
 */
public final class PlainArguments {
    private final Map<String, String> options = new HashMap<>();
    private List<String> operands = List.of();

    private PlainArguments() {}

    /**
     * Gives nothing unless the line has only these options, and one operand.
     *
     * @param endsAtProgram whether that operand is a program, which all the words after it belong to
     */
    public static Optional<PlainArguments> read(
            List<String> words, Set<String> flags, Set<String> valued, boolean endsAtProgram) {
        var plain = new PlainArguments();
        int at = 0;
        while (at < words.size()) {
            String word = words.get(at++);
            boolean isNew = !plain.has(word);
            if (isNew && flags.contains(word)) {
                plain.options.put(word, "");
            } else if (isNew && valued.contains(word) && at < words.size() && !isOption(words.get(at))) {
                plain.options.put(word, words.get(at++));
            } else if (!isOption(word) && plain.operands.isEmpty()) {
                plain.operands = words.subList(at - 1, endsAtProgram ? words.size() : at);
                at += plain.operands.size() - 1;
            } else {
                return Optional.empty();
            }
        }
        return plain.operands.isEmpty() ? Optional.empty() : Optional.of(plain);
    }

    private static boolean isOption(String word) {
        return word.startsWith("-");
    }

    public boolean has(String option) {
        return options.containsKey(option);
    }

    public @Nullable String value(String option) {
        return options.get(option);
    }

    public List<String> operands() {
        return operands;
    }
}
