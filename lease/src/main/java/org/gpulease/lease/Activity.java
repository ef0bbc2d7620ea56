package org.gpulease.lease;

import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * How hard a GPU worked when it was last polled. It is for people, and never decides a grant. Each part is empty where
 * the GPU does not report it: MIG has no utilisation, and cards before Volta count no energy.
 *
 * @param utilisation the percentage of the last second or less in which a kernel ran
 * @param millijoules a counter, which starts anew when the driver is loaded
 */
public record Activity(
        OptionalInt utilisation, OptionalLong usedBytes, OptionalLong milliwatts, OptionalLong millijoules) {
    public static final Activity UNKNOWN =
            new Activity(OptionalInt.empty(), OptionalLong.empty(), OptionalLong.empty(), OptionalLong.empty());
}
