package org.gpulease.api;

import java.util.List;

/** What a job gets on one host. */
public sealed interface Share {
    int count();

    /** This many GPUs, of our choosing. */
    record Allocated(int count) implements Share {}

    /**
     * The GPUs that the scheduler chose.
     *
     * @param byMinor whether the numbers are those of device files rather than NVML's indices
     */
    record Adopted(List<Integer> numbers, boolean byMinor) implements Share {
        public Adopted {
            numbers = List.copyOf(numbers);
        }

        @Override
        public int count() {
            return numbers.size();
        }
    }
}
