package org.gpulease.lease;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntBinaryOperator;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Finds the set of GPUs with the highest sum of pair scores. Ties go to the set that leaves the highest sum among the
 * free GPUs, then to the one with most GPUs near the caller's processors, then to the lowest indices.
 */
final class BestSet {
    /** Every choice from 16 GPUs is fewer. Past it, GPUs are picked one by one. */
    private static final double MOST_SETS = 20_000;

    private final int[] candidates;
    private final int[][] scores;

    /** Each candidate's scores with all free GPUs, which the rest lose when it is taken. */
    private final int[] ties;

    private final int[] near;
    private final int[] chosen;

    /** For each depth of the search, what each candidate would add to the sum of those chosen so far. */
    private final int[][] gains;

    private int[] best = {};
    private long bestRank = Long.MIN_VALUE;

    private BestSet(
            Collection<Integer> candidateIndices,
            Collection<Integer> free,
            int count,
            IntBinaryOperator score,
            IntPredicate isNear) {
        candidates =
                candidateIndices.stream().mapToInt(Integer::intValue).sorted().toArray();
        scores = new int[candidates.length][candidates.length];
        ties = new int[candidates.length];
        near = new int[candidates.length];
        for (int i = 0; i < candidates.length; i++) {
            for (int j = 0; j < i; j++) {
                scores[i][j] = scores[j][i] = score.applyAsInt(candidates[j], candidates[i]);
            }
            for (int other : free) {
                ties[i] += other == candidates[i] ? 0 : score.applyAsInt(candidates[i], other);
            }
            near[i] = isNear.test(candidates[i]) ? 1 : 0;
        }
        chosen = new int[count];
        gains = new int[count + 1][candidates.length];
    }

    /** In index order; empty if there are too few candidates, which must all be among the free. */
    static List<Integer> of(
            Collection<Integer> candidates,
            Collection<Integer> free,
            int count,
            IntBinaryOperator score,
            IntPredicate isNear) {
        if (candidates.size() < count) {
            return List.of();
        }
        var search = new BestSet(candidates, free, count, score, isNear);
        double sets = 1;
        for (int i = 0; i < count; i++) {
            sets = sets * (candidates.size() - i) / (i + 1);
        }
        if (sets <= MOST_SETS) {
            search.extend(0, 0, 0);
        } else {
            search.pickOneByOne();
        }
        return IntStream.of(search.best)
                .map(place -> search.candidates[place])
                .sorted()
                .boxed()
                .toList();
    }

    /** Among sets with one sum, what is left is highest where the ties that are cut are fewest. */
    private long rank(int sum, int place) {
        return ((long) sum << 36) - ((long) ties[place] << 9) + near[place];
    }

    /** Tries sets in index order, so that the first of equals stays. */
    private void extend(int depth, int from, long rank) {
        int[] gain = gains[depth];
        int last = candidates.length - (chosen.length - depth);
        for (int place = from; place <= last; place++) {
            chosen[depth] = place;
            long next = rank + rank(gain[place], place);
            if (depth + 1 < chosen.length) {
                for (int later = place + 1; later < candidates.length; later++) {
                    gains[depth + 1][later] = gain[later] + scores[place][later];
                }
                extend(depth + 1, place + 1, next);
            } else if (next > bestRank) {
                bestRank = next;
                best = chosen.clone();
            }
        }
    }

    private void pickOneByOne() {
        int[] gain = gains[0];
        Set<Integer> left =
                new TreeSet<>(IntStream.range(0, candidates.length).boxed().toList());
        for (int depth = 0; depth < chosen.length; depth++) {
            int place = Collections.max(left, Comparator.comparingLong(candidate -> rank(gain[candidate], candidate)));
            left.remove(place);
            chosen[depth] = place;
            Arrays.setAll(gain, other -> gain[other] + scores[place][other]);
        }
        best = chosen;
    }
}
