package org.gpulease.system.bench;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.gpulease.lease.Placement;
import org.gpulease.lease.Topology;

/** For scripts/bench: times the largest search, 8 of 16 free GPUs, each time with other random links. */
public final class PlacementBench {
    private static final int RUNS = 300;

    private PlacementBench() {}

    public static void main(String[] arguments) {
        var random = new Random(1);
        double[] millis = IntStream.range(0, RUNS)
                .mapToDouble(run -> time(random))
                .sorted()
                .toArray();
        System.out.printf(
                "%-58s %5d %8.2f %8.2f%n",
                "placing 8 of 16 GPUs, inside the JVM", RUNS, millis[RUNS / 2], millis[RUNS * 99 / 100]);
    }

    private static double time(Random random) {
        List<Integer> gpus = IntStream.range(0, 16).boxed().toList();
        Map<Integer, Map<Integer, Integer>> scores = new HashMap<>();
        gpus.forEach(one -> gpus.forEach(
                other -> scores.computeIfAbsent(one, row -> new HashMap<>()).put(other, 10 + 100 * random.nextInt(3))));
        var sites = Map.of("n1", new Placement.Site(8, gpus, new Topology(scores, Map.of()), Set.of()));
        long start = System.nanoTime();
        return Placement.acrossHosts(sites, true)
                .map(chosen -> (System.nanoTime() - start) / 1e6)
                .orElseThrow();
    }
}
