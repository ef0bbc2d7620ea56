package org.gpulease.node.gpu;

/** The driver or a GPU failed. The message gives the cause and the remedy. */
public final class DriverException extends Exception {
    private static final long serialVersionUID = 1L;

    private final String explanation;

    public DriverException(String explanation) {
        super(explanation);
        this.explanation = explanation;
    }

    @Override
    public String getMessage() {
        return explanation;
    }
}
