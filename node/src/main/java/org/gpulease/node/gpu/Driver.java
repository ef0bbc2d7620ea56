package org.gpulease.node.gpu;

import java.util.List;
import java.util.Optional;
import org.gpulease.lease.Topology;

/** The GPU driver, real or simulated. Any call may block for ever. */
public interface Driver {
    /**
     * Starts the driver if need be, and counts the GPUs, those that cannot be opened included. A node without an
     * NVIDIA device has none. After a failure the call may be repeated.
     */
    int count() throws DriverException;

    /** Attaches a GPU, which can take seconds. */
    Device open(int index) throws DriverException;

    /** How these GPUs are connected, as far as the driver says. */
    Topology topology(List<Device> devices);

    /** The newest CUDA that it supports, as in 12.4, if it says. It must have been started. */
    Optional<String> cudaVersion();

    /** Whether a program that starts now would get another library than the one that was started. */
    boolean isLibraryReplaced();

    /** Lets go of the driver before the process ends. */
    void shutDown();

    /** Lets go of it so that {@link #count} loads it anew. No call may be under way, and its devices are dead. */
    void unload();
}
