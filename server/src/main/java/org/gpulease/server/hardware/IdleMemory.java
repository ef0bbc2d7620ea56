package org.gpulease.server.hardware;

import org.gpulease.lease.Gpu;
import org.gpulease.server.store.Marks;

/** Learns how much memory one GPU shows as used while it is idle. Only more than that is a sign of hidden work. */
final class IdleMemory {
    /** An idle GPU's figure wavers by a few MiB, and the smallest CUDA context takes more than this. */
    private static final long MARGIN = 64L << 20;

    /** Some drivers count their firmware's 256 MiB as used. More than that counts as idle only after 'gpulease resume'. */
    private static final long MOST_LEARNED = (256L << 20) + MARGIN;

    private final Gpu gpu;
    private final Marks marks;
    private long lowest = Long.MAX_VALUE;

    IdleMemory(Gpu gpu, Marks marks) {
        this.gpu = gpu;
        this.marks = marks;
    }

    /** For a figure that was read with no process on the GPU. */
    boolean isIdle(long usedBytes) {
        lowest = Math.min(lowest, usedBytes);
        Long accepted = marks.of(gpu).idleBytes();
        if (accepted != null && usedBytes >= accepted - MARGIN) {
            return usedBytes <= accepted + MARGIN;
        } else if (accepted != null) {
            // The GPU has shown that it can do with less.
            marks.record(gpu, mark -> mark.idleAt(usedBytes > MOST_LEARNED ? Long.valueOf(usedBytes) : null));
            return true;
        }
        return lowest <= MOST_LEARNED && usedBytes <= lowest + MARGIN;
    }
}
