package org.gpulease.monitoring.reports;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.server.threads.Threads;
import org.junit.jupiter.api.Test;

class ClusterQueryTest {
    @Test
    void silentHostsHoldUpNoOther() {
        List<String> hosts =
                IntStream.range(0, 100).mapToObj(number -> "n" + number).toList();
        var silence = new CompletableFuture<String>();
        FanOut.Round<String> result = FanOut.of(
                        hosts,
                        host -> {
                            if (!host.equals("n99")) {
                                return silence;
                            }
                            silence.completeExceptionally(new Failure(ExitCode.FAILED, "no answer"));
                            return completedFuture("here");
                        },
                        Threads.serial("test"))
                .orTimeout(60, TimeUnit.SECONDS)
                .join();
        assertThat(result.answers()).isEqualTo(Map.of("n99", "here"));
        assertThat(result.silences()).hasSize(99).allMatch(host -> host.reason().equals("no answer"));
    }

    @Test
    void callersShareWorkUnderWayAndTheNextWaitsForTheRest() {
        var starts = new AtomicInteger();
        var work = new CompletableFuture<String>();
        var shared = new SingleFlight<>(
                () -> {
                    starts.incrementAndGet();
                    return work;
                },
                Duration.ofDays(1));
        List<CompletableFuture<String>> calls =
                Stream.generate(shared::next).limit(1000).toList();
        work.complete("done");
        assertThat(calls).allMatch(call -> call.join().equals("done"));
        assertThat(shared.next()).isNotDone();
        assertThat(starts).hasValue(1);
    }
}
