package org.gpulease.server.session;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class UnreadOutputTest {
    @Test
    void aUserWhoReadsNothingIsRefusedUntilACallEnds() {
        var unread = new UnreadOutput();
        var first = new CompletableFuture<Void>();
        unread.admit(1, "x".repeat(20 << 20), first);
        assertThatThrownBy(() -> unread.admit(1, "more", new CompletableFuture<>()))
                .hasMessageContaining("earlier calls");
        unread.admit(2, "another user's", new CompletableFuture<>());
        first.complete(null);
        unread.admit(1, "more", new CompletableFuture<>());
    }
}
