package org.gpulease.torque.maui;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The lines of maui.cfg that Maui heeds, and of the files that it includes. */
record MauiConfig(List<MauiConfig.CfgLine> lines) {
    /** @param place as in /var/spool/maui/maui.cfg:12 */
    record CfgLine(String place, String parameter, String index, String value) {
        List<String> words() {
            return List.of(value.split(" ", -1));
        }

        @Override
        public String toString() {
            return parameter + index + " " + value + " (" + place + ")";
        }
    }

    private static final Pattern INCLUDE = Pattern.compile("#INCLUDE\\s+(\\S+)");
    private static final Pattern LOGICAL_LINE = Pattern.compile("((?:\\\\\\s*+|[^#\\n])*+)[^\\n]*+\\n?");

    /** Maui overlooks a parameter in lower case, and an indented one unless it is a NODECFG or the like. */
    private static final Pattern ENTRY = Pattern.compile("(?s)([A-Z0-9]+| [A-Z]+CFG)(\\[[^]]*])?[ =]+(.*)");

    MauiConfig {
        lines = List.copyOf(lines);
    }

    static MauiConfig read(Path file) throws IOException {
        List<CfgLine> lines = new ArrayList<>();
        // Maui appends each included file to its text, and so goes on to those that it includes in turn.
        List<Path> files = new ArrayList<>(List.of(file));
        for (int at = 0; at < files.size(); at++) {
            String text = Files.readString(files.get(at), ISO_8859_1);
            lines.addAll(parse(files.get(at), text));
            for (Matcher include = INCLUDE.matcher(text); include.find(); ) {
                Path included = file.resolveSibling(include.group(1)).normalize();
                if (Files.isRegularFile(included) && !files.contains(included)) {
                    files.add(included);
                }
            }
        }
        return new MauiConfig(lines);
    }

    private static List<CfgLine> parse(Path file, String text) {
        List<CfgLine> lines = new ArrayList<>();
        long number = 1;
        for (Matcher line = LOGICAL_LINE.matcher(text); line.find(); ) {
            Matcher entry = ENTRY.matcher(line.group(1).replaceAll("[\\s\\\\]+", " "));
            if (entry.matches()) {
                lines.add(new CfgLine(
                        file + ":" + number,
                        entry.group(1).strip(),
                        Objects.toString(entry.group(2), ""),
                        entry.group(3).strip()));
            }
            number +=
                    line.group().chars().filter(character -> character == '\n').count();
        }
        return lines;
    }

    Stream<CfgLine> all(String parameter) {
        return lines.stream().filter(line -> line.parameter().equals(parameter));
    }

    /** The last line wins. */
    Optional<CfgLine> last(String parameter) {
        return all(parameter).reduce((earlier, later) -> later);
    }
}
