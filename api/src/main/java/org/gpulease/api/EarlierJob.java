package org.gpulease.api;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A job that was running on this host when it was set up. While its file {@code jobs/JOBID.earlier} is in the run dir,
 * the job starter leaves the job's tasks alone and the daemon keeps its GPUs for it.
 *
 * @param run the start of the run's PBS_JOBCOOKIE, which a requeue changes; or {@link #ANY_RUN}
 * @param gpus NVML's indices
 * @param jobFile the file that this host's MOM keeps while it has the job
 */
public record EarlierJob(String id, String user, String run, List<Integer> gpus, Path jobFile) {
    public static final String ANY_RUN = "any";
    public static final String SUFFIX = ".earlier";

    public EarlierJob {
        gpus = List.copyOf(gpus);
    }

    public static Path file(Path runDir, String id) {
        return JobVariables.file(runDir, id).resolveSibling(id + SUFFIX);
    }

    public String text() {
        return "GPULEASE_FORMAT=1\nID=%s\nUSER=%s\nRUN=%s\nGPUS=%s\nJOB_FILE=%s\n"
                .formatted(id, user, run, gpus.stream().map(String::valueOf).collect(joining(",")), jobFile);
    }

    /** Reads what {@link #text} wrote; empty for anything else. */
    public static Optional<EarlierJob> parse(String text) {
        Matcher parts = Pattern.compile(
                        "GPULEASE_FORMAT=1\nID=(.+)\nUSER=(.+)\nRUN=(.+)\nGPUS=((?:[0-9]{1,4}(?:,|(?=\n)))*+)\nJOB_FILE=(/[ -~]+(?<!/)\\.JB)\n")
                .matcher(text);
        if (!parts.matches() || !Job.isId(parts.group(1))) {
            return Optional.empty();
        }
        List<Integer> gpus = Stream.of(parts.group(4).split(",", -1))
                .filter(index -> !index.isEmpty())
                .map(Integer::valueOf)
                .toList();
        return Optional.of(
                new EarlierJob(parts.group(1), parts.group(2), parts.group(3), gpus, Path.of(parts.group(5))));
    }
}
