package org.gpulease.node.proc;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * All that matters of a process's environment as of its last exec. The whole can be megabytes.
 *
 * @param visibleDevices its CUDA_VISIBLE_DEVICES
 */
public record Environment(Sight sight, Optional<String> visibleDevices) {
    private static final String VARIABLE = "CUDA_VISIBLE_DEVICES=";

    /** How much of it could be seen. */
    public enum Sight {
        WHOLE,
        /** As in the midst of an exec or an exit. */
        EMPTY,
        /** We may not read it. */
        HIDDEN,
        /** The process has only just gone, or is stuck in the kernel. It may have had any value. */
        MISSED
    }

    public static Environment unread(Sight sight) {
        return new Environment(sight, Optional.empty());
    }

    static Environment parse(String entries) {
        return new Environment(
                Sight.WHOLE,
                Stream.of(entries.split("\0", -1))
                        .filter(entry -> entry.startsWith(VARIABLE))
                        .findFirst()
                        .map(entry -> entry.substring(VARIABLE.length())));
    }
}
