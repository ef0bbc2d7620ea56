package org.gpulease.server.jobs;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.gpulease.lease.Placement;
import org.gpulease.lease.Topology;

/**
 * A host's answer to an {@link Order}. It comes from peers in this form.
 *
 * @param problem why the order failed, or ""
 * @param gpus for an offer, all that the host has
 * @param settling whether a job has just ended here, and its programs are still leaving
 * @param note for an offer, why no more are open; at a job's end, which of its GPUs failed
 */
public record Answer(String problem, List<Offered> gpus, boolean settling, String note) {
    static final Answer DONE = noting("");

    /**
     * One GPU of an offer.
     *
     * @param inService whether it is suitable, and could be had some time
     * @param open whether it could be had now
     * @param near whether it is near the job's processors
     * @param scores with each of the offer's GPUs
     */
    public record Offered(int index, int minor, boolean inService, boolean open, boolean near, List<Integer> scores) {}

    static Answer failed(String problem) {
        return new Answer(problem, List.of(), false, "");
    }

    static Answer noting(String note) {
        return new Answer("", List.of(), false, note);
    }

    Answer checked() {
        if (gpus.stream().anyMatch(gpu -> List.copyOf(gpu.scores()).size() != gpus.size())) {
            throw new IllegalArgumentException("its scores do not fit its GPUs");
        }
        if (Set.copyOf(indices(gpu -> gpu.index() >= 0)).size() != gpus.size()) {
            throw new IllegalArgumentException("its GPUs do not each have an index of their own");
        }
        return new Answer(requireNonNull(problem), List.copyOf(gpus), settling, requireNonNull(note));
    }

    List<Integer> indices(Predicate<Offered> which) {
        return gpus.stream().filter(which).map(Offered::index).toList();
    }

    /** The offer as placement sees it, with these GPUs to choose from. */
    Placement.Site site(int count, Predicate<Offered> candidates) {
        Map<Integer, Map<Integer, Integer>> scores = new HashMap<>();
        for (Offered gpu : gpus) {
            Map<Integer, Integer> row = scores.computeIfAbsent(gpu.index(), index -> new HashMap<>());
            for (int place = 0; place < gpus.size(); place++) {
                row.put(gpus.get(place).index(), gpu.scores().get(place));
            }
        }
        return new Placement.Site(
                count, indices(candidates), new Topology(scores, Map.of()), Set.copyOf(indices(Offered::near)));
    }
}
