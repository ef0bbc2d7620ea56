package org.gpulease.server.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.Test;

class FairQueueTest {
    @Test
    void aFloodDoesNotKeepAnotherUserWaiting() {
        Deque<Runnable> pool = new ArrayDeque<>();
        var turns = new FairQueue(pool::add);
        List<String> ran = new ArrayList<>();
        List.of("a1", "a2", "a3").forEach(task -> turns.of(1).execute(() -> ran.add(task)));
        turns.of(2).execute(() -> ran.add("b"));
        pool.forEach(Runnable::run);
        assertThat(ran).containsExactly("a1", "b", "a2", "a3");
    }
}
