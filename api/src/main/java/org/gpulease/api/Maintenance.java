package org.gpulease.api;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What an admin can do to the node's GPUs. Each call fails for a caller who is no admin. */
public interface Maintenance {
    /**
     * Takes GPUs out of the node's pool until they are resumed, across reboots. Their leases run on.
     *
     * @param gpus indices or UUIDs; none for all
     * @param wait whether to complete only once they have no lease and no process
     */
    CompletableFuture<Void> drain(List<String> gpus, String reason, boolean wait);

    /** Ends drains and quarantines, and fails if a GPU is still out of service. */
    CompletableFuture<Void> resume(List<String> gpus);

    /** Lets go of the driver, so that a GPU can be reset or the driver replaced. Fails while there is a lease. */
    CompletableFuture<Void> detach();

    /** Starts the driver again, and finds the GPUs anew. */
    CompletableFuture<Void> attach();
}
