package org.gpulease.server.peer;

/** A message could not be sealed or was not accepted. The text gives the cause and the remedy. */
final class Refusal extends Exception {
    private static final long serialVersionUID = 1L;

    private final String explanation;

    Refusal(String explanation) {
        super(explanation, null, false, false);
        this.explanation = explanation;
    }

    @Override
    public String getMessage() {
        return explanation;
    }
}
