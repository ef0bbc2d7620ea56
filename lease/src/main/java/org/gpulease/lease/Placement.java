package org.gpulease.lease;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Chooses among GPUs that would all do. */
public final class Placement {
    private Placement() {}

    /** The first {@code count} of the preferred GPUs and then of the others by index, in index order. */
    static Optional<List<Gpu>> choose(Request request, List<Gpu> preferred, Collection<Gpu> open) {
        List<Gpu> chosen = Stream.concat(preferred.stream(), open.stream().sorted(Comparator.comparingInt(Gpu::index)))
                .distinct()
                .filter(request.filter()::matches)
                .limit(request.count())
                .sorted(Comparator.comparingInt(Gpu::index))
                .toList();
        return chosen.size() == request.count() ? Optional.of(chosen) : Optional.empty();
    }

    /**
     * Chooses indices on all of a job's hosts, or on none.
     *
     * @param sameIndices whether hosts with equal counts must get the same indices
     */
    public static Optional<Map<String, List<Integer>>> acrossHosts(
            Map<String, Integer> counts, Map<String, List<Integer>> open, boolean sameIndices) {
        Map<Integer, Set<Integer>> commonByCount = new HashMap<>();
        counts.forEach((host, count) -> {
            List<Integer> indices = open.getOrDefault(host, List.of());
            commonByCount
                    .computeIfAbsent(count, unused -> new HashSet<>(indices))
                    .retainAll(indices);
        });
        Map<String, List<Integer>> chosen = new LinkedHashMap<>();
        counts.forEach((host, count) -> chosen.put(
                host,
                open.getOrDefault(host, List.of()).stream()
                        .filter(index -> !sameIndices
                                || commonByCount.getOrDefault(count, Set.of()).contains(index))
                        .sorted()
                        .limit(count)
                        .toList()));
        return counts.entrySet().stream()
                        .allMatch(share ->
                                chosen.getOrDefault(share.getKey(), List.of()).size() == share.getValue())
                ? Optional.of(chosen)
                : Optional.empty();
    }
}
