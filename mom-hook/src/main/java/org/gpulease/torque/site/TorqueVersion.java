package org.gpulease.torque.site;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import org.gpulease.batch.Programs;

/** A release of Torque. */
public record TorqueVersion(int major, int minor, int patch) {
    private static final Pattern STATED = Pattern.compile("(?i)version:? *([0-9]{1,3})\\.([0-9]{1,3})\\.([0-9]{1,3})");

    /** Reads it from what {@code qstat --version} or {@code momctl -d 0} prints. */
    public static Optional<TorqueVersion> in(String text) {
        return STATED.matcher(text)
                .results()
                .findFirst()
                .map(found -> new TorqueVersion(
                        Integer.parseInt(found.group(1)),
                        Integer.parseInt(found.group(2)),
                        Integer.parseInt(found.group(3))));
    }

    public static Optional<TorqueVersion> ask(BiFunction<String, List<String>, Programs.Result> torque) {
        Programs.Result result = torque.apply("qstat", List.of("--version"));
        return in(result.out() + result.err());
    }

    /** Whether it takes a GPU's number for its device minor, rather than for NVML's index. */
    public boolean numbersGpusByMinor() {
        return isAtLeast(6, 1, 2);
    }

    /** Whether SIGHUP makes pbs_mom forget its settings before it reads its configuration again. */
    public boolean forgetsOnReload() {
        return isAtLeast(5, 1, 2) || (isAtLeast(5, 0, 3) && !isAtLeast(5, 1, 0));
    }

    private boolean isAtLeast(int... other) {
        return Arrays.compare(new int[] {major, minor, patch}, other) >= 0;
    }
}
