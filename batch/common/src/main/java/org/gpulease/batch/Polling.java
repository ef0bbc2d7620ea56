package org.gpulease.batch;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Waiting for what gives no sign when it happens. */
public final class Polling {
    @FunctionalInterface
    public interface Condition {
        boolean holds() throws IOException;
    }

    private Polling() {}

    /** Whether the condition came to hold in time. */
    public static boolean await(Duration limit, Condition condition) throws IOException {
        long start = System.nanoTime();
        while (!condition.holds()) {
            if (System.nanoTime() - start > limit.toNanos()) {
                return false;
            }
            LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
        return true;
    }
}
