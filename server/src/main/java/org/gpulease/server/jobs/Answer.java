package org.gpulease.server.jobs;

import static java.util.Objects.requireNonNull;

import java.util.List;

/**
 * A host's answer to an {@link Order}. It comes from peers in this form. All but an offer have only the problem.
 *
 * @param problem why the order failed, or ""
 * @param open the suitable GPUs that could be had now
 * @param inService the suitable GPUs that could be had some time
 * @param minors each GPU's device number, by index
 * @param settling whether a job has just ended here, and its programs are still leaving
 * @param inTheWay why no more are open
 */
public record Answer(
        String problem,
        List<Integer> open,
        List<Integer> inService,
        List<Integer> minors,
        boolean settling,
        String inTheWay) {
    static final Answer DONE = failed("");

    static Answer failed(String problem) {
        return new Answer(problem, List.of(), List.of(), List.of(), false, "");
    }

    Answer checked() {
        return new Answer(
                requireNonNull(problem),
                List.copyOf(open),
                List.copyOf(inService),
                List.copyOf(minors),
                settling,
                requireNonNull(inTheWay));
    }
}
