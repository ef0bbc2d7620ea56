package org.gpulease.lease;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Chooses among GPUs that would all do. {@link BestSet} has the rule. */
public final class Placement {
    private Placement() {}

    /**
     * What one host has for a job.
     *
     * @param open the indices that the job could have
     * @param near the indices that are near the job's processors
     */
    public record HostOffer(int count, List<Integer> open, Topology topology, Set<Integer> near) {}

    /**
     * Those of the GPUs from which a request may have any set. On many drivers a process that sees a MIG instance sees
     * nothing else, so a request for several gets whole GPUs, or else instances that it has named.
     */
    static List<Gpu> candidates(Request request, Collection<Gpu> gpus) {
        List<Gpu> matching = gpus.stream().filter(request.filter()::matches).toList();
        // A scheduler's own choice stands.
        boolean chosen = request.manner() == Request.Manner.STARTING_JOB
                && !request.filter().indices().isEmpty();
        if (request.count() == 1 || chosen) {
            return matching;
        }
        List<Gpu> whole = matching.stream().filter(gpu -> !gpu.isInstance()).toList();
        if (whole.size() >= request.count()) {
            return whole;
        }
        List<Gpu> named = matching.stream()
                .filter(gpu -> gpu.isInstance() && request.filter().namesInstance(gpu))
                .toList();
        return named.size() > whole.size() ? named : whole;
    }

    /** The preferred GPUs if they are enough, and else the best of all that are open, in index order. */
    static Optional<List<Gpu>> choose(Request request, List<Gpu> preferred, Collection<Gpu> open, Topology topology) {
        Map<Integer, Gpu> free = new TreeMap<>();
        Stream.concat(preferred.stream(), open.stream()).forEach(gpu -> free.put(gpu.index(), gpu));
        List<Gpu> kept =
                candidates(request, preferred).stream().limit(request.count()).toList();
        List<Integer> candidates = (kept.size() == request.count() ? kept : candidates(request, free.values()))
                .stream().map(Gpu::index).toList();
        List<Integer> chosen = BestSet.of(
                candidates, free.keySet(), request.count(), topology::score, topology.near(request.cpus())::contains);
        return chosen.isEmpty()
                ? Optional.empty()
                : Optional.of(chosen.stream().map(free::get).toList());
    }

    /** The GPUs with the fewest leases, in index order. */
    static Optional<List<Gpu>> leastLoaded(Request request, Map<Gpu, Integer> loads) {
        List<Gpu> chosen = candidates(request, loads.keySet()).stream()
                .sorted(Comparator.<Gpu, Integer>comparing(gpu -> loads.getOrDefault(gpu, 0))
                        .thenComparing(Gpu::index))
                .limit(request.count())
                .sorted(Comparator.comparingInt(Gpu::index))
                .toList();
        return chosen.size() == request.count() ? Optional.of(chosen) : Optional.empty();
    }

    /**
     * Chooses indices on all of a job's hosts, or on none.
     *
     * @param sameIndices whether hosts with equal counts must get the same indices, for which their scores add up
     */
    public static Optional<Map<String, List<Integer>>> acrossHosts(Map<String, HostOffer> sites, boolean sameIndices) {
        Map<Object, List<String>> groups = new HashMap<>();
        sites.forEach(
                (host, site) -> groups.computeIfAbsent(sameIndices ? site.count() : host, key -> new ArrayList<>())
                        .add(host));
        Map<String, List<Integer>> chosen = new HashMap<>();
        for (List<String> hosts : groups.values()) {
            List<HostOffer> group = hosts.stream().map(sites::get).toList();
            Set<Integer> common = new HashSet<>(group.get(0).open());
            group.forEach(site -> common.retainAll(site.open()));
            List<Integer> indices = BestSet.of(
                    common,
                    common,
                    group.get(0).count(),
                    (one, other) -> group.stream()
                            .mapToInt(site -> site.topology().score(one, other))
                            .sum(),
                    index -> group.stream().anyMatch(site -> site.near().contains(index)));
            if (indices.isEmpty()) {
                return Optional.empty();
            }
            hosts.forEach(host -> chosen.put(host, indices));
        }
        return Optional.of(chosen);
    }
}
