package org.gpulease.gate;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Supplier;

/** Rests between queries for a multiple of what the last one took, so that a long queue is queried less often. */
final class Throttle {
    private final InstantSource clock;
    private final Duration leastRest;
    private final int restPerCost;
    private Instant lastEnd = Instant.MIN;
    private Duration lastCost = Duration.ZERO;

    Throttle(InstantSource clock, Duration leastRest, int restPerCost) {
        this.clock = clock;
        this.leastRest = leastRest;
        this.restPerCost = restPerCost;
    }

    boolean isDue() {
        return hasRested(leastRest) && hasRested(lastCost.multipliedBy(restPerCost));
    }

    /** For a question that a job is waiting on: whether it has rested for as long as it last took. */
    boolean canHurry() {
        return hasRested(lastCost);
    }

    private boolean hasRested(Duration rest) {
        return !clock.instant().isBefore(lastEnd.plus(rest));
    }

    void run(Runnable step) {
        ask(() -> {
            step.run();
            return true;
        });
    }

    /** Only an answer counts as a cost: the time spent waiting for a server that is down is not its load. */
    <T> T ask(Supplier<T> question) {
        Instant start = clock.instant();
        lastCost = Duration.ZERO;
        try {
            T answer = question.get();
            lastCost = Duration.between(start, clock.instant());
            return answer;
        } finally {
            lastEnd = clock.instant();
        }
    }
}
