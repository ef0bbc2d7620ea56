package org.gpulease.slurm.site;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;

/** One of Slurm's configuration files, with those that it includes. Keys are in lower case. */
public record ConfLines(List<ConfLine> lines) {
    private static final int DEEPEST_INCLUDE = 16;
    private static final Pattern COMMENT = Pattern.compile("(?d)(?<!\\\\)#.*");
    private static final Pattern CONTINUATION = Pattern.compile("\\\\[ \\t\\r]*+\\n");
    private static final Pattern LOGICAL_LINE = Pattern.compile("(?:" + CONTINUATION + "|[^\\n])++");
    private static final Pattern INCLUDE = Pattern.compile("(?i)\\s*include\\s+(\\S+)\\s*");
    private static final Pattern PAIR = Pattern.compile("(\\w++)\\s*=\\s*(?:\"([^\"]*)\"|(\\S+))");

    @FunctionalInterface
    public interface FileSource {
        /** The text, or "" if there is no such file. */
        String read(Path file) throws IOException;
    }

    /** A logical line, which is continued if it takes several of the file's. */
    public record ConfLine(Path file, Map<String, String> values, boolean isContinued) {
        public Optional<String> get(String key) {
            return Optional.ofNullable(values.get(key));
        }

        public boolean has(String key, String value) {
            return get(key).filter(value::equalsIgnoreCase).isPresent();
        }
    }

    public static ConfLines read(Path file, FileSource reader) throws IOException {
        List<ConfLine> lines = new ArrayList<>();
        read(file, reader, 0, lines);
        return new ConfLines(lines);
    }

    private static void read(Path file, FileSource reader, int depth, List<ConfLine> lines) throws IOException {
        if (depth > DEEPEST_INCLUDE) {
            throw new Failure(file + " includes itself; take that Include out");
        }
        String text = COMMENT.matcher(reader.read(file)).replaceAll("");
        for (Matcher written = LOGICAL_LINE.matcher(text); written.find(); ) {
            String line = CONTINUATION.matcher(written.group()).replaceAll("");
            Matcher include = INCLUDE.matcher(line);
            if (include.matches()) {
                String name = include.group(1)
                        .replace(
                                "%c",
                                new ConfLines(lines)
                                        .last("clustername")
                                        .orElse("%c")
                                        .toLowerCase(Locale.ROOT));
                for (Path included : Glob.matching(file.resolveSibling(name))) {
                    read(included, reader, depth + 1, lines);
                }
            } else if (!line.isBlank()) {
                lines.add(new ConfLine(file, pairs(line), written.group().contains("\n")));
            }
        }
    }

    /** The settings on one line, which may end in a comment. */
    public static Map<String, String> pairs(String line) {
        Map<String, String> values = new LinkedHashMap<>();
        PAIR.matcher(COMMENT.matcher(line).replaceAll(""))
                .results()
                .forEach(pair -> values.put(
                        pair.group(1).toLowerCase(Locale.ROOT),
                        Objects.requireNonNullElse(pair.group(2), pair.group(3))));
        return values;
    }

    public List<String> all(String key) {
        return lines.stream().flatMap(line -> line.get(key).stream()).toList();
    }

    Optional<String> last(String key) {
        return all(key).stream().reduce((earlier, later) -> later);
    }
}
