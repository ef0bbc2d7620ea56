package org.gpulease.peer;

/** A message could not be signed, or was not accepted. The text gives the cause and the remedy. */
final class RejectedException extends Exception {
    private static final long serialVersionUID = 1L;

    RejectedException(String explanation) {
        super(explanation, null, false, false);
    }

    String explanation() {
        return String.valueOf(getMessage());
    }
}
