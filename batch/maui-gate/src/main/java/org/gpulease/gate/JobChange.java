package org.gpulease.gate;

import java.util.List;
import java.util.Optional;
import org.gpulease.torque.request.GpuRequest;

/**
 * What is to be done about one job.
 *
 * @param counted its request, if Maui is to schedule it as a GPU job
 * @param alteration options for qalter; none if the job is already as it should be
 */
record JobChange(Optional<GpuRequest> counted, List<String> alteration, Hold hold) {
    /** What becomes of the gate's operator hold, after the alteration. */
    enum Hold {
        KEEP,
        PLACE,
        LIFT
    }

    JobChange {
        alteration = List.copyOf(alteration);
    }

    boolean changesJob() {
        return !alteration.isEmpty() || hold != Hold.KEEP;
    }

    /** For the log. */
    String describe() {
        String change = alteration.isEmpty() ? "" : "qalter " + String.join(" ", alteration);
        return switch (hold) {
            case KEEP -> change;
            case PLACE -> "held; " + change;
            case LIFT -> "released; " + change;
        };
    }
}
