package org.gpulease.lease.job;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.gpulease.lease.Placement;
import org.gpulease.lease.Topology;

/**
 * How an {@link Order} or a {@link JobStep} ended. It comes from peers in this form.
 *
 * @param problem why the order failed, or ""
 * @param gpus for an offer, all that the host has
 * @param settling whether a job has just ended here, and its programs are still leaving
 * @param note for an offer, why no more are open; at a job's end, which of its GPUs failed
 * @param canFence for an offer, whether the host can fence the job. Release 0.2.0 sends none, which means no
 */
public record Answer(String problem, List<Offered> gpus, boolean settling, String note, boolean canFence) {
    public static final Answer DONE = noting("");

    public Answer {
        requireNonNull(problem);
        requireNonNull(note);
        gpus = List.copyOf(gpus);
        Set<Integer> indices = new HashSet<>();
        for (Offered gpu : gpus) {
            if (List.copyOf(gpu.scores()).size() != gpus.size() || gpu.index() < 0 || !indices.add(gpu.index())) {
                throw new IllegalArgumentException("each GPU needs an index of its own, and a score with each GPU");
            }
        }
    }

    /**
     * One GPU of an offer.
     *
     * @param inService whether it is suitable, and could be had some time
     * @param open whether it could be had now
     * @param near whether it is near the job's processors
     * @param scores with each of the offer's GPUs
     */
    public record Offered(int index, int minor, boolean inService, boolean open, boolean near, List<Integer> scores) {}

    public static Answer failed(String problem) {
        return new Answer(problem, List.of(), false, "", false);
    }

    public static Answer noting(String note) {
        return new Answer("", List.of(), false, note, false);
    }

    public boolean ok() {
        return problem.isEmpty();
    }

    /** With the host's name before its problem. */
    public Answer from(String host) {
        return ok() ? this : failed(host + ": " + problem);
    }

    List<Integer> indices(Predicate<Offered> which) {
        return gpus.stream().filter(which).map(Offered::index).toList();
    }

    /** The offer as placement sees it, with these GPUs to choose from. */
    Placement.HostOffer site(int count, Predicate<Offered> candidates) {
        Map<Integer, Map<Integer, Integer>> scores = new HashMap<>();
        for (Offered gpu : gpus) {
            Map<Integer, Integer> row = scores.computeIfAbsent(gpu.index(), index -> new HashMap<>());
            for (int place = 0; place < gpus.size(); place++) {
                row.put(gpus.get(place).index(), gpu.scores().get(place));
            }
        }
        return new Placement.HostOffer(
                count, indices(candidates), new Topology(scores, Map.of()), Set.copyOf(indices(Offered::near)));
    }
}
