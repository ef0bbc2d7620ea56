package org.gpulease.api;

import java.util.Optional;
import java.util.concurrent.CompletionException;

/** A refusal meant for the user. Its message gives the cause and the remedy. */
public final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ExitCode code;

    public Failure(ExitCode code, String explanation) {
        super(explanation, null, false, false);
        this.code = code;
    }

    public Failure(String explanation) {
        this(ExitCode.FAILED, explanation);
    }

    public static Failure usage(String explanation) {
        return new Failure(ExitCode.USAGE, explanation);
    }

    public static Failure noneFree(String explanation) {
        return new Failure(ExitCode.NONE_FREE, explanation);
    }

    public static Failure notAllowed(String explanation) {
        return new Failure(ExitCode.NOT_ALLOWED, explanation);
    }

    public ExitCode code() {
        return code;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }

    /** The failure that a future ended with, or empty if it ended with a fault of ours. */
    public static Optional<Failure> within(Throwable thrown) {
        Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
        return cause instanceof Failure failure ? Optional.of(failure) : Optional.empty();
    }
}
