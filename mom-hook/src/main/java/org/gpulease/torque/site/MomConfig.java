package org.gpulease.torque.site;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Matches;

/** The text of pbs_mom's configuration file, read as pbs_mom reads it. Each character stands for one byte. */
public record MomConfig(String text) {
    /** pbs_mom cuts a longer line, and takes the rest for a line of its own. */
    public static final int LONGEST_LINE = 117;

    public static final String JOB_STARTER = "$job_starter";
    public static final String PRIVILEGED_STARTER = "$job_starter_run_privileged";

    /** The resource through which pbs_mom reports the node's GPUs. */
    public static final String CAPACITY = "gpulease";

    private static final Pattern ENTRY = Pattern.compile("\\s*(\\$?\\w+)\\s*([^#]*?)\\s*(#.*)?", Pattern.DOTALL);
    private static final Pattern TRUE = Pattern.compile("(?is)[ty1].*|on");
    private static final Pattern FALSE = Pattern.compile("(?is)[fn0].*|off");
    private static final Pattern REDUCES = Pattern.compile("(?is)[t1].*|on");
    private static final Pattern POSITIVE = Pattern.compile("^\\+?0*([1-9][0-9]{0,8})");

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
        return last(values(key).stream());
    }

    private static <T> Optional<T> last(Stream<T> values) {
        return values.reduce((earlier, later) -> later);
    }

    /** A line whose value is neither true nor false is passed over. */
    public boolean isOn(String key) {
        return last(values(key).stream().filter(TRUE.asMatchPredicate().or(FALSE.asMatchPredicate())))
                .filter(TRUE.asMatchPredicate())
                .isPresent();
    }

    /** A line whose value does not start with a positive number is passed over. */
    public Optional<Integer> seconds(String key) {
        return last(values(key).stream().flatMap(value -> Matches.first(POSITIVE, value).stream()))
                .map(Integer::valueOf);
    }

    /** Whether pbs_mom refuses hooks that others than root could change. Here alone, "yes" is not true. */
    public boolean checksHookOwners() {
        return value("$reduce_prolog_checks").filter(REDUCES.asMatchPredicate()).isEmpty();
    }

    /** The command that prints the node's {@link #CAPACITY}, with its leading "!". */
    public Optional<String> capacityCommand() {
        return value(CAPACITY).filter(value -> value.startsWith("!"));
    }
}
