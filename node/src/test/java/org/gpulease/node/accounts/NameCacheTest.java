package org.gpulease.node.accounts;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class NameCacheTest {
    @Test
    void anEarlierAnswerServesWhileTheNextIsSlow() {
        var service = new AtomicReference<>(CompletableFuture.completedFuture("alice"));
        var names = new NameCache<Integer, String>(uid -> service.get().join(), Duration.ZERO);
        assertThat(names.get(1000).join()).isEqualTo("alice");

        var slow = new CompletableFuture<String>();
        service.set(slow);
        assertThat(names.getIfQuick(1000)).isCompletedWithValue(Optional.of("alice"));
        assertThat(names.get(1000).join()).isEqualTo("alice");
        assertThat(names.getIfQuick(1001).join()).isEmpty();
        CompletableFuture<String> first = names.get(1001);
        assertThat(first).isNotDone();

        slow.complete("bob");
        assertThat(first.join()).isEqualTo("bob");
    }
}
