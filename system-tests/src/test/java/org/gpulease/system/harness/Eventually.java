package org.gpulease.system.harness;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** Waits for a state instead of sleeping. The limit is generous, since no test judges speed. */
public final class Eventually {
    private Eventually() {}

    public static void holds(ThrowingRunnable assertion) {
        holds(Duration.ofSeconds(60), assertion);
    }

    public static void holds(Duration allowed, ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .atMost(allowed)
                .untilAsserted(assertion);
    }
}
