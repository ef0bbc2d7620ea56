package org.gpulease.server.core;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.gpulease.lease.Gpu;
import org.gpulease.server.threads.Threads;

/**
 * Reads the GPUs that somebody waits for while a process is still on them. That is most often the last holder's, which
 * is just leaving, so the first looks come quickly. For the conductor's thread.
 */
final class ContestedPolls {
    private static final Duration LONGEST_GAP = Duration.ofMillis(100);

    private final Function<List<Gpu>, CompletableFuture<Void>> read;
    private final Function<Duration, CompletableFuture<Void>> delay;
    private final Executor thread;
    private List<Gpu> contested = List.of();
    private long round;

    ContestedPolls(
            Function<List<Gpu>, CompletableFuture<Void>> read,
            Function<Duration, CompletableFuture<Void>> delay,
            Executor thread) {
        this.read = read;
        this.delay = delay;
        this.thread = thread;
    }

    void follow(List<Gpu> now) {
        boolean anyNew = !contested.containsAll(now);
        contested = now;
        if (anyNew) {
            poll(++round, Duration.ofMillis(1));
        }
    }

    private void poll(long ownRound, Duration gap) {
        if (ownRound == round && !contested.isEmpty()) {
            Duration next = gap.multipliedBy(2).compareTo(LONGEST_GAP) < 0 ? gap.multipliedBy(2) : LONGEST_GAP;
            Threads.whenDone(
                    read.apply(contested).thenCompose(done -> delay.apply(gap)),
                    () -> thread.execute(() -> poll(ownRound, next)));
        }
    }
}
