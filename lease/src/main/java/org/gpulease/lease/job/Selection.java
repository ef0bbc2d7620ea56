package org.gpulease.server.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Share;
import org.gpulease.api.Text;
import org.gpulease.lease.Placement;

/** Turns the hosts' offers into the GPUs to reserve, or into the reason why there are none. */
sealed interface Plan {
    /** By host, in node-file order. */
    record Ready(Map<String, List<Integer>> indices) implements Plan {}

    /**
     * Not now.
     *
     * @param settling whether it is worth asking again in a moment
     */
    record Lacking(String reason, boolean settling) implements Plan {}

    /**
     * Throws if a host could never give its share.
     *
     * @param offers from every host that has a share
     */
    static Plan of(Map<String, Share> shares, Map<String, Answer> offers, boolean sameIndices) {
        Map<String, List<Integer>> chosen = new LinkedHashMap<>();
        Map<String, Placement.Site> sites = new LinkedHashMap<>();
        List<String> lacking = new ArrayList<>();
        shares.forEach((host, share) -> {
            Answer offer = requireNonNull(offers.get(host));
            if (offer.gpus().size() < share.count()) {
                throw new Failure(
                        ExitCode.FAILED,
                        "%s has %s, and the job needs %d there; ask for fewer, or for other nodes"
                                .formatted(host, Text.gpus(offer.gpus().size()), share.count()));
            }
            List<Integer> indices =
                    share instanceof Share.Adopted adopted ? indicesOf(adopted, host, offer) : List.of();
            chosen.put(host, indices);
            if (share instanceof Share.Allocated) {
                sites.put(host, offer.site(share.count(), Answer.Offered::open));
            }
            List<Integer> open = offer.indices(Answer.Offered::open);
            if (open.size() < share.count() || !open.containsAll(indices)) {
                lacking.add("%s on %s (%s)"
                        .formatted(
                                indices.isEmpty()
                                        ? Text.gpus(share.count())
                                        : "GPU "
                                                + indices.stream()
                                                        .map(String::valueOf)
                                                        .collect(joining(",")),
                                host,
                                offer.note()));
            }
        });
        Optional<Map<String, List<Integer>>> allocated = Placement.acrossHosts(sites, sameIndices);
        if (lacking.isEmpty() && allocated.isPresent()) {
            chosen.putAll(allocated.get());
            return new Ready(chosen);
        }
        String reason = lacking.isEmpty()
                ? "the same GPU numbers on all hosts (free now: "
                        + sites.entrySet().stream()
                                .map(site ->
                                        site.getKey() + " " + site.getValue().open())
                                .collect(joining(", "))
                        + ")"
                : String.join(" and ", lacking);
        return new Lacking(reason, offers.values().stream().anyMatch(Answer::settling));
    }

    private static List<Integer> indicesOf(Share.Adopted adopted, String host, Answer offer) {
        return adopted.numbers().stream()
                .map(number -> {
                    List<Integer> found =
                            offer.indices(gpu -> number == (adopted.byMinor() ? gpu.minor() : gpu.index()));
                    if (found.isEmpty()) {
                        // A GPU that cannot be opened does not tell its minor, and may come back.
                        ExitCode code =
                                offer.indices(gpu -> gpu.minor() < 0).isEmpty() ? ExitCode.FAILED : ExitCode.NONE_FREE;
                        throw new Failure(
                                code,
                                "the scheduler chose GPU %d on %s, where the driver shows none such; ask the admin to check which GPUs it has for that node"
                                        .formatted(number, host));
                    }
                    return found.get(0);
                })
                .distinct()
                .sorted()
                .toList();
    }
}
