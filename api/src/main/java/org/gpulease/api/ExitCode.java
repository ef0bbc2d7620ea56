package org.gpulease.api;

/** How a command can fail. */
public enum ExitCode {
    /** Anything else, "can never be met" included. */
    FAILED(1),
    USAGE(2),
    /** No GPU now, but there may be later. */
    NONE_FREE(75),
    NOT_ALLOWED(77);

    private final int number;

    ExitCode(int number) {
        this.number = number;
    }

    public int number() {
        return number;
    }
}
