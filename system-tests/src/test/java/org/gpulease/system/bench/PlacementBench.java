package org.gpulease.system.bench;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.gpulease.lease.Placement;
import org.gpulease.lease.Topology;

/** For scripts/bench: prints the microseconds of the largest search, 8 of 16 free GPUs, each time with other links. */
public final class PlacementBench {
    private PlacementBench() {}

    public static void main(String[] arguments) {
        var random = new Random(1);
        for (int run = 0; run < Integer.parseInt(arguments[0]); run++) {
            System.out.println(time(random));
        }
    }

    private static long time(Random random) {
        List<Integer> gpus = IntStream.range(0, 16).boxed().toList();
        Map<Integer, Map<Integer, Integer>> scores = new HashMap<>();
        gpus.forEach(one -> gpus.forEach(
                other -> scores.computeIfAbsent(one, row -> new HashMap<>()).put(other, 10 + 100 * random.nextInt(3))));
        var sites = Map.of("n1", new Placement.HostOffer(8, gpus, new Topology(scores, Map.of()), Set.of()));
        long start = System.nanoTime();
        return Placement.acrossHosts(sites, true)
                .map(chosen -> (System.nanoTime() - start) / 1000)
                .orElseThrow();
    }
}
