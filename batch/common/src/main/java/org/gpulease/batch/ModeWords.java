package org.gpulease.batch;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.gpulease.lease.ComputeMode;

/** The words with which a job asks for a compute mode, in any batch system. */
public final class ModeWords {
    /** Current drivers have no exclusive_thread, and Torque too takes exclusive_process for it. */
    private static final Map<String, ComputeMode> MODES = Map.of(
            "default", ComputeMode.DEFAULT,
            "shared", ComputeMode.DEFAULT,
            "exclusive", ComputeMode.EXCLUSIVE_PROCESS,
            "exclusive_thread", ComputeMode.EXCLUSIVE_PROCESS,
            "exclusive_process", ComputeMode.EXCLUSIVE_PROCESS);

    private ModeWords() {}

    /** Empty unless the word names a mode in which a job can run. */
    public static Optional<ComputeMode> named(String word) {
        return Optional.ofNullable(MODES.get(word.toLowerCase(Locale.ROOT).replace('-', '_')));
    }
}
