package org.gpulease.api;

import java.util.Map;

/** What the relay does last. */
public sealed interface Outcome {
    Outcome SUCCESS = new Exit(0);

    record Exit(int status) implements Outcome {}

    /** The relay sets the variables and becomes the command in its own arguments, less the first {@code skip}. */
    record Exec(int skip, Map<String, String> variables) implements Outcome {
        public Exec {
            variables = Map.copyOf(variables);
        }
    }
}
