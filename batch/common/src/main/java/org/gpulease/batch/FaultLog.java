package org.gpulease.batch;

import java.util.Optional;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a lasting fault when it begins or changes and when it ends, not each time that it is met. */
public final class FaultLog {
    private static final Logger LOG = LoggerFactory.getLogger(FaultLog.class);

    private final String allClear;
    private Optional<String> current = Optional.empty();

    public FaultLog(String allClear) {
        this.allClear = allClear;
    }

    public void set(Optional<String> fault) {
        if (!fault.equals(current)) {
            fault.ifPresentOrElse(text -> LOG.warn("{}", Text.printable(text)), () -> LOG.info("{}", allClear));
            current = fault;
        }
    }

    /** Runs the step. If it throws a {@link Failure}, that is the fault; if not, the fault is over. */
    public void attempt(Runnable step) {
        try {
            step.run();
            set(Optional.empty());
        } catch (Failure failure) {
            set(Optional.of(failure.getMessage()));
        }
    }
}
