package org.gpulease.server.threads;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class UserTallyTest {
    private final UserTally tally = new UserTally(new UserTally.Bounds(2, 10, 25), "yours");
    private final CompletableFuture<Void> over = new CompletableFuture<>();

    @Test
    void aUserWhoHoldsTooMuchIsRefusedUntilACallEnds() {
        tally.takeUntil(1, 20, over);
        assertThatThrownBy(() -> tally.take(1, 1)).hasMessage("yours");
        tally.take(2, 4);
        over.complete(null);
        tally.take(1, 1);
    }

    @Test
    void whenAllIsTakenOnlyRootAndThoseWhoHoldLittleAreServed() {
        for (int uid = 1; uid <= 3; uid++) {
            tally.takeUntil(uid, 9, over);
        }
        assertThatThrownBy(() -> tally.take(4, 3)).hasMessageContaining("all users");
        tally.take(4, 2);
        assertThatThrownBy(() -> tally.take(4, 1)).hasMessageContaining("all users");
        tally.take(0, 9);
        over.complete(null);
        tally.take(4, 3);
    }
}
