package org.gpulease.lease;

import static java.util.stream.Collectors.toSet;

import java.util.Collections;
import java.util.Map;
import java.util.Set;

/**
 * How well a node's GPUs are connected, by index.
 *
 * @param scores for each pair, under its lower index; 0 where none is given
 * @param cpus the processors near each GPU
 */
public record Topology(Map<Integer, Map<Integer, Integer>> scores, Map<Integer, Set<Integer>> cpus) {
    public static final Topology UNKNOWN = new Topology(Map.of(), Map.of());

    private static final int NVLINK = 100;

    /** The way from one GPU to another over PCIe, best first, named as by {@code nvidia-smi topo -m}. */
    public enum PciRoute {
        BOARD(60),
        PIX(50),
        PXB(40),
        PHB(30),
        NODE(20),
        SYS(10);

        private final int score;

        PciRoute(int score) {
            this.score = score;
        }

        /** One NVLink outweighs any route. */
        public int scoreWith(int nvlinks) {
            return score + NVLINK * nvlinks;
        }
    }

    public int score(int one, int other) {
        return scores.getOrDefault(Math.min(one, other), Map.of()).getOrDefault(Math.max(one, other), 0);
    }

    public int nvlinks(int one, int other) {
        return score(one, other) / NVLINK;
    }

    /** The GPUs that are near any of these processors. */
    public Set<Integer> near(Set<Integer> processors) {
        return cpus.keySet().stream()
                .filter(index -> !Collections.disjoint(cpus.getOrDefault(index, Set.of()), processors))
                .collect(toSet());
    }
}
