package org.gpulease.torque.request;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.gpulease.api.Failure;
import org.gpulease.batch.HostNames;
import org.gpulease.lease.job.JobRun.HostSlots;

/**
 * Works out which of a request's chunks the scheduler put on which host. The node file gives only each host's
 * processors, so where several layouts fit, earlier parts go to earlier hosts.
 */
final class ChunkLayout {
    private static final int MOST_CHUNKS = 1 << 20;
    private static final int MOST_STEPS = 20_000_000;
    private static final int NOWHERE = -1;

    /** A chunk, and the host that its part names. */
    private record Chunk(int ppn, int gpus, int named) {}

    private final List<HostSlots> hosts;
    private final List<Chunk> chunks = new ArrayList<>();

    ChunkLayout(NodeSpec nodes, List<HostSlots> hosts) {
        this.hosts = hosts;
        List<String> names = hosts.stream().map(HostSlots::name).toList();
        for (NodeSpec.Part part : nodes.parts()) {
            if (part.count() > MOST_CHUNKS - chunks.size()) {
                throw misfit();
            }
            int named = part.labels().stream()
                    .flatMap(label -> HostNames.find(label, names).stream())
                    .mapToInt(names::indexOf)
                    .findFirst()
                    .orElse(NOWHERE);
            chunks.addAll(Collections.nCopies(part.count(), new Chunk(part.ppn(), part.gpus(), named)));
        }
        chunks.sort(Comparator.comparing(chunk -> chunk.named() == NOWHERE));
    }

    int[] gpusByHost() {
        int[] places = search(true)
                // An operator's qrun -H may give a job fewer processors than it asked for.
                .or(() -> hosts.size() == 1 || hosts.size() == chunks.size() ? search(false) : Optional.empty())
                .orElseThrow(this::misfit);
        int[] gpus = new int[hosts.size()];
        for (int at = 0; at < places.length; at++) {
            gpus[places[at]] += chunks.get(at).gpus();
        }
        return gpus;
    }

    /** Each chunk's host, by backtracking. */
    private Optional<int[]> search(boolean needsProcessors) {
        boolean oneEach = chunks.size() == hosts.size();
        int[] room = hosts.stream().mapToInt(HostSlots::slots).toArray();
        int[] held = new int[hosts.size()];
        int[] places = new int[chunks.size()];
        Arrays.fill(places, NOWHERE);
        int at = 0;
        for (int steps = 0; at >= 0 && at < places.length && steps < MOST_STEPS; steps++) {
            Chunk chunk = chunks.get(at);
            int host;
            if (places[at] == NOWHERE) {
                // Equal chunks are interchangeable, so they are only tried in ascending order.
                host = at > 0 && chunk.equals(chunks.get(at - 1)) ? places[at - 1] : 0;
            } else {
                room[places[at]] += chunk.ppn();
                held[places[at]]--;
                host = places[at] + 1;
            }
            while (host < room.length
                    && ((chunk.named() != NOWHERE && chunk.named() != host)
                            || (needsProcessors && room[host] < chunk.ppn())
                            || (oneEach && held[host] > 0))) {
                host++;
                steps++;
            }
            if (host == room.length) {
                places[at--] = NOWHERE;
            } else {
                room[host] -= chunk.ppn();
                held[host]++;
                places[at++] = host;
            }
        }
        return at == places.length ? Optional.of(places) : Optional.empty();
    }

    private Failure misfit() {
        return new Failure(
                "the processors that the job was given do not fit its nodes= request, so each host's share of GPUs"
                        + " is unknown; " + GpuWords.REMEDY);
    }
}
