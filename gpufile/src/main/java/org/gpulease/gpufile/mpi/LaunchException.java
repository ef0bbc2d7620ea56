package org.gpulease.gpufile.mpi;

/** Why nothing is launched. The message gives the cause and the remedy. */
final class LaunchException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int status;

    LaunchException(int status, String explanation) {
        super(explanation, null, false, false);
        this.status = status;
    }

    int status() {
        return status;
    }
}
