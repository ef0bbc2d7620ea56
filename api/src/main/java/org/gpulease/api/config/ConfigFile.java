package org.gpulease.api.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;

/** The configuration file: lines of {@code key = value}, where a key is a flag of {@link Settings}. Flags win. */
public final class ConfigFile {
    public static final Path DEFAULT = Path.of("/etc/gpulease/gpulease.conf");

    private static final int MOST_BYTES = 256 << 10;
    private static final Pattern COMMENT = Pattern.compile("(?s)(^|\\s)#.*");
    private static final Pattern ENTRY = Pattern.compile("(?s)([^=\\s]+)\\s*=\\s*([\"']?)(.*)\\2");

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "The configuration file. Default: /etc/gpulease/gpulease.conf, if it exists.")
    private Optional<Path> named = Optional.empty();

    /**
     * Parses the arguments into the command, which has this and a {@link Settings} among its mixins, and fills in
     * from the file what they leave out.
     */
    public CommandLine.ParseResult parse(CommandLine command, String... arguments) {
        CommandLine.ParseResult flags = forSettings(command).parseArgs(arguments);
        if (flags.isUsageHelpRequested() || flags.isVersionHelpRequested()) {
            return flags;
        }
        Map<String, String> values = new HashMap<>(readIfThere(ofSetup()));
        values.putAll(named.map(ConfigFile::read).orElseGet(() -> readIfThere(DEFAULT)));
        command.setDefaultValueProvider(
                argument -> argument instanceof OptionSpec option ? values.get(option.longestName()) : null);
        return command.parseArgs(arguments);
    }

    /** The file that is read, if it exists. */
    public Path path() {
        return named.orElse(DEFAULT).toAbsolutePath();
    }

    /** The file in which {@code gpuleased setup} keeps settings. They count where the other has no such key. */
    public Path ofSetup() {
        return Path.of(path() + ".setup");
    }

    /** The file's values by flag, or none if it does not exist. */
    public static Map<String, String> readIfThere(Path file) {
        return Files.exists(file) ? read(file) : Map.of();
    }

    private static CommandLine forSettings(CommandLine command) {
        return Arguments.strict(command)
                .registerConverter(boolean.class, ConfigFile::truth)
                .registerConverter(Endpoint.class, Endpoint::parse)
                .registerConverter(HostList.class, HostList::parse)
                .registerConverter(ImpliedGpus.class, ImpliedGpus::parse)
                .registerConverter(Xids.class, Xids::parse);
    }

    private static boolean truth(String text) {
        if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
            throw new TypeConversionException("'" + text + "' is not allowed; write true or false");
        }
        return Boolean.parseBoolean(text);
    }

    /** The file's values by flag, each one checked. */
    static Map<String, String> read(Path file) {
        List<String> lines;
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MOST_BYTES + 1);
            if (bytes.length > MOST_BYTES) {
                throw Failure.usage(file + " is over the limit of 256 KiB; check that it is the configuration file");
            }
            lines = new String(bytes, UTF_8).replace("\uFEFF", "").lines().toList();
        } catch (IOException e) {
            throw Failure.usage("cannot read " + file + " (" + Text.cause(e) + "); check its path and permissions");
        }
        Map<String, String> values = new HashMap<>();
        for (int number = 1; number <= lines.size(); number++) {
            String line = COMMENT.matcher(lines.get(number - 1).replace('\u00A0', ' '))
                    .replaceFirst("")
                    .strip();
            if (!line.isEmpty()) {
                add(values, line, file + ", line " + number + ": ");
            }
        }
        return values;
    }

    private static void add(Map<String, String> values, String line, String where) {
        Matcher entry = ENTRY.matcher(line);
        if (!entry.matches()) {
            throw Failure.usage(where + "'" + line + "' is not a setting; write key = value");
        }
        String key = entry.group(1).toLowerCase(Locale.ROOT);
        String flag = "--" + key;
        CommandLine probe = forSettings(new CommandLine(new Settings()));
        if (!probe.getCommandSpec().optionsMap().containsKey(flag)) {
            String nearest = Collections.min(
                    probe.getCommandSpec().optionsMap().keySet(),
                    Comparator.comparingInt(known -> distance(flag, known)));
            throw Failure.usage(where + "unknown key '" + key + "'; did you mean '" + nearest.substring(2) + "'?");
        }
        if (entry.group(3).isEmpty()) {
            throw Failure.usage(where + key + " has no value; give one or remove the line");
        }
        try {
            probe.parseArgs(flag + "=" + entry.group(3));
        } catch (ParameterException e) {
            throw Failure.usage(where + String.valueOf(e.getMessage()).replace("option '--", "key '"));
        }
        if (values.put(flag, entry.group(3)) != null) {
            throw Failure.usage(where + key + " is set a second time; keep one of the lines");
        }
    }

    /** The number of edits between two words. picocli's own suggestions go by the first two letters alone. */
    private static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int substitution = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(substitution, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
