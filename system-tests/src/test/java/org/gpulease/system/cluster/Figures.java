package org.gpulease.system.cluster;

import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.gpulease.system.harness.Scratch;

/** Prints what was measured. No test judges it. */
final class Figures {
    private Figures() {}

    static void print(String figure) {
        String load = Scratch.read(Path.of("/proc/loadavg")).split(" ", 2)[0];
        System.out.println("measured: " + figure + " [load average " + load + "]");
    }

    static double now() {
        return System.currentTimeMillis() / 1000.0;
    }

    /** For a span in which something must not happen, or over which a cost is taken. */
    static void pass(double seconds) {
        LockSupport.parkNanos((long) (seconds * 1e9));
    }
}
