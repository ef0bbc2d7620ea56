package org.gpulease.torque.setup;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.host.setup.Disk;

/** The text of pbs_mom's configuration file, read as pbs_mom reads it. Each character stands for one byte. */
public record MomConfig(String text) {
    /** pbs_mom cuts a longer line, and takes the rest for a line of its own. */
    public static final int LONGEST_LINE = 117;

    public static final String JOB_STARTER = "$job_starter";
    public static final String PRIVILEGED_STARTER = "$job_starter_run_privileged";

    private static final Pattern ENTRY = Pattern.compile("\\s*(\\$?\\w+)\\s*([^#]*?)\\s*(#.*)?", Pattern.DOTALL);
    private static final Pattern TRUE = Pattern.compile("(?i)[ty1].*|on.*");

    /** A missing file is an empty one. */
    public static MomConfig read(Path file) throws IOException {
        return new MomConfig(Disk.read(file));
    }

    /** The value that one line gives the key, which is a directive such as {@code $prologalarm} or a resource. */
    public static Optional<String> valueIn(String line, String key) {
        Matcher entry = ENTRY.matcher(line);
        return entry.matches() && entry.group(1).equalsIgnoreCase(key) ? Optional.of(entry.group(2)) : Optional.empty();
    }

    public List<String> values(String key) {
        return text.lines().flatMap(line -> valueIn(line, key).stream()).toList();
    }

    /** The last line wins. */
    public Optional<String> value(String key) {
        return values(key).stream().reduce((earlier, later) -> later);
    }

    public boolean isOn(String key) {
        return value(key).filter(TRUE.asMatchPredicate()).isPresent();
    }
}
