package org.gpulease.node.gpu;

/** The driver or a GPU failed. The message gives the cause and the remedy. */
public final class DriverException extends Exception {
    private static final long serialVersionUID = 1L;

    private final boolean lasting;

    public DriverException(String explanation) {
        this(explanation, false);
    }

    DriverException(String explanation, boolean lasting) {
        super(explanation);
        this.lasting = lasting;
    }

    /** Whether the GPU should not be trusted again just because it answers. */
    public boolean isLasting() {
        return lasting;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
