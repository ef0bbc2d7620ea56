package org.gpulease.lease;

import java.util.List;

/** What a GPU said when it was last asked. */
public sealed interface Reading {
    /**
     * The GPU answered.
     *
     * @param processes the pids with a compute context on it
     */
    record Working(ComputeMode mode, List<Integer> processes) implements Reading {
        public Working {
            processes = List.copyOf(processes);
        }
    }

    record Faulty(String reason) implements Reading {}
}
