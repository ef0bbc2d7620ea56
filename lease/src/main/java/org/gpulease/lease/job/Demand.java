package org.gpulease.lease.job;

import java.util.List;

/**
 * What a job needs on one host.
 *
 * @param numbers the GPUs that the scheduler chose, or none if the choice is ours
 * @param byMinor whether those are the numbers of device files rather than NVML's indices
 */
public record Demand(int count, List<Integer> numbers, boolean byMinor) {
    public Demand {
        numbers = List.copyOf(numbers);
    }

    public static Demand of(List<Integer> numbers, boolean byMinor) {
        return new Demand(numbers.size(), numbers, byMinor);
    }

    public static Demand any(int count) {
        return new Demand(count, List.of(), false);
    }

    /** An offer for several leaves MIG instances out, but a scheduler may have chosen some. */
    int countToOffer() {
        return numbers.isEmpty() ? count : 1;
    }
}
