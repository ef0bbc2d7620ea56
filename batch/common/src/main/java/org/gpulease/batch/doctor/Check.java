package org.gpulease.batch.doctor;

import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * One of doctor's checks. It changes nothing, may block, and finds nothing if it does not apply.
 *
 * @param ifHung what to report if it does not end in time
 */
public record Check(String topic, Probe probe, Finding ifHung) {
    /** A {@link org.gpulease.api.Failure} from it is a failed check. */
    @FunctionalInterface
    public interface Probe {
        List<Finding> run() throws IOException;
    }

    public static final Finding HUNG_FILES =
            Finding.fail("a file system does not answer", "look for a hung mount in dmesg");

    /** The same check, which finds nothing unless the condition holds. The condition may block. */
    public Check onlyIf(BooleanSupplier applies) {
        return new Check(topic, () -> applies.getAsBoolean() ? probe.run() : List.of(), ifHung);
    }

    /** A check that only reads files. */
    public Check(String topic, Probe probe) {
        this(topic, probe, HUNG_FILES);
    }
}
