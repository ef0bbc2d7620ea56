package org.gpulease.gate;

import java.util.Optional;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a lasting fault when it begins or changes and when it ends, not each time that it is met. */
final class Trouble {
    private static final Logger LOG = LoggerFactory.getLogger(Trouble.class);

    private final String allClear;
    private Optional<String> current = Optional.empty();

    Trouble(String allClear) {
        this.allClear = allClear;
    }

    void set(Optional<String> fault) {
        if (!fault.equals(current)) {
            fault.ifPresentOrElse(text -> LOG.warn("{}", Text.printable(text)), () -> LOG.info("{}", allClear));
            current = fault;
        }
    }

    /** Runs the step, whose {@link Failure} is the fault. */
    void attempt(Runnable step) {
        try {
            step.run();
            set(Optional.empty());
        } catch (Failure failure) {
            set(Optional.of(failure.getMessage()));
        }
    }
}
