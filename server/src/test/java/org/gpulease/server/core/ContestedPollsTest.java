package org.gpulease.server.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.gpulease.lease.Gpu;
import org.gpulease.server.threads.Threads;
import org.junit.jupiter.api.Test;

class ContestedPollsTest {
    final Queue<Runnable> due = new ArrayDeque<>();
    final List<String> reads = new ArrayList<>();
    final List<Long> gaps = new ArrayList<>();
    final ContestedPolls polls = new ContestedPolls(
            gpus -> {
                reads.add(Gpu.indices(gpus));
                return Threads.done();
            },
            gap -> {
                gaps.add(gap.toMillis());
                return Threads.done();
            },
            due::add);

    void step(int times) {
        for (int time = 0; time < times; time++) {
            due.remove().run();
        }
    }

    @Test
    void looksAtOnceAndThenEverLessOften() {
        polls.follow(List.of(Gpu.unopened(0)));
        step(4);
        polls.follow(List.of(Gpu.unopened(0)));
        step(4);

        assertThat(gaps).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 64L, 100L, 100L);
    }

    @Test
    void anotherGpuStartsItAnewAndNoneEndsIt() {
        polls.follow(List.of(Gpu.unopened(0)));
        step(1);
        polls.follow(List.of(Gpu.unopened(0), Gpu.unopened(1)));
        step(2);
        polls.follow(List.of());
        step(1);

        assertThat(reads).containsExactly("0", "0", "0,1", "0,1");
        assertThat(gaps).containsExactly(1L, 2L, 1L, 2L);
        assertThat(due).isEmpty();
    }
}
