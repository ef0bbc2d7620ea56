package org.gpulease.api.usage;

import java.util.OptionalDouble;

/**
 * What became of some leased GPU time. It goes to peers in this form.
 *
 * @param measuredSeconds the part of the leased time for which the GPU's utilisation is known
 * @param usedSeconds the measured time, weighted by utilisation
 * @param peakMib the most memory in use on one GPU, or {@link #UNKNOWN}
 * @param joules {@link #UNKNOWN} if no power was reported in all that time
 */
public record Use(double leasedSeconds, double measuredSeconds, double usedSeconds, long peakMib, double joules) {
    public static final int UNKNOWN = -1;
    public static final Use NONE = new Use(0, 0, 0, UNKNOWN, UNKNOWN);

    public Use plus(Use other) {
        return new Use(
                leasedSeconds + other.leasedSeconds,
                measuredSeconds + other.measuredSeconds,
                usedSeconds + other.usedSeconds,
                Math.max(peakMib, other.peakMib),
                joules < 0 ? other.joules : joules + Math.max(0, other.joules));
    }

    public Use times(double factor) {
        return new Use(
                leasedSeconds * factor,
                measuredSeconds * factor,
                usedSeconds * factor,
                peakMib,
                joules < 0 ? UNKNOWN : joules * factor);
    }

    public OptionalDouble kilowattHours() {
        return joules < 0 ? OptionalDouble.empty() : OptionalDouble.of(joules / 3.6e6);
    }

    /** From 0 to 1, over the measured time. */
    public OptionalDouble utilisation() {
        return measuredSeconds > 0 ? OptionalDouble.of(usedSeconds / measuredSeconds) : OptionalDouble.empty();
    }
}
