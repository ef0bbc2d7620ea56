package org.gpulease.lease.job;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.gpulease.lease.Placement;
import org.gpulease.lease.job.Answer.Offered;

/**
 * Turns the hosts' offers into the GPUs to reserve, or into the reason why there are none.
 *
 * @param sameIndices whether hosts with equal demands must give the same indices
 */
public record GpuChooser(boolean sameIndices) {
    /** A fenced job sees the same numbers on all hosts, whichever GPUs it has. */
    GpuChooser forJob(boolean fenced) {
        return new GpuChooser(sameIndices && !fenced);
    }

    /** Needs an offer from every host that has a demand. */
    public JobResult choose(Map<String, Demand> demands, Map<String, Answer> offers) {
        Map<String, List<Integer>> chosen = new LinkedHashMap<>();
        Map<String, Placement.HostOffer> sites = new LinkedHashMap<>();
        List<String> lacking = new ArrayList<>();
        for (String host : demands.keySet()) {
            Demand demand = requireNonNull(demands.get(host));
            Answer offer = requireNonNull(offers.get(host));
            if (offer.gpus().size() < demand.count()) {
                return new JobResult.Failed(
                        "%s has %s, and the job needs %d there; ask for fewer, or for other nodes"
                                .formatted(host, gpus(offer.gpus().size()), demand.count()),
                        false);
            }
            Set<Integer> indices = new TreeSet<>();
            for (int number : demand.numbers()) {
                List<Integer> found = offer.indices(gpu -> number == (demand.byMinor() ? gpu.minor() : gpu.index()));
                if (found.isEmpty()) {
                    // A GPU that cannot be opened does not tell its minor, and may come back.
                    return new JobResult.Failed(
                            "the scheduler chose GPU %d on %s, where the driver shows none such; ask the admin to check which GPUs it has for that node"
                                    .formatted(number, host),
                            !offer.indices(gpu -> gpu.minor() < 0).isEmpty());
                }
                indices.add(found.get(0));
            }
            chosen.put(host, List.copyOf(indices));
            if (indices.isEmpty()) {
                sites.put(host, offer.site(demand.count(), Offered::open));
            }
            List<Integer> open = offer.indices(Offered::open);
            if (open.size() < demand.count() || !open.containsAll(indices)) {
                String what = indices.isEmpty()
                        ? gpus(demand.count())
                        : indices.stream().map(String::valueOf).collect(joining(",", "GPU ", ""));
                lacking.add("%s on %s (%s)".formatted(what, host, offer.note()));
            }
        }
        boolean settling = offers.values().stream().anyMatch(Answer::settling);
        if (!lacking.isEmpty()) {
            return new JobResult.Lacking(String.join(" and ", lacking), settling);
        }
        Optional<Map<String, List<Integer>>> placed = Placement.acrossHosts(sites, sameIndices);
        if (placed.isEmpty()) {
            String free = sites.entrySet().stream()
                    .map(site -> site.getKey() + " " + site.getValue().open())
                    .collect(joining(", "));
            return new JobResult.Lacking("the same GPU numbers on all hosts (free now: " + free + ")", settling);
        }
        chosen.putAll(placed.get());
        return new JobResult.Granted(chosen);
    }

    /**
     * For a running job, which takes fewer GPUs where a host has fewer in service. Hosts with equal demands still get
     * equal numbers, since such a script exports one value to all of its ranks.
     */
    JobResult chooseUpTo(Map<String, Demand> demands, Map<String, Answer> offers) {
        Map<Demand, Integer> counts = new HashMap<>();
        for (String host : demands.keySet()) {
            Demand demand = requireNonNull(demands.get(host));
            Answer offer = requireNonNull(offers.get(host));
            int usable = offer.indices(Offered::inService).size();
            if (usable == 0) {
                return new JobResult.Failed("cannot lease a GPU on " + host + ": " + offer.note(), false);
            }
            counts.merge(demand, Math.min(demand.count(), usable), Math::min);
        }
        Map<String, Demand> capped = new LinkedHashMap<>(demands);
        capped.replaceAll((host, demand) -> Demand.any(requireNonNull(counts.get(demand))));
        Map<String, Placement.HostOffer> sites = new LinkedHashMap<>();
        capped.forEach((host, demand) ->
                sites.put(host, requireNonNull(offers.get(host)).site(demand.count(), Offered::inService)));
        return Placement.acrossHosts(sites, sameIndices).isPresent()
                ? choose(capped, offers)
                : new JobResult.Failed(
                        "this job's hosts have too few suitable GPUs with the same numbers; ask qsub for gpus= instead",
                        false);
    }

    private static String gpus(int count) {
        return count + (count == 1 ? " GPU" : " GPUs");
    }
}
