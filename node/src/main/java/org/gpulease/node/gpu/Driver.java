package org.gpulease.node.gpu;

/** The GPU driver, real or simulated. Any call may block for ever. */
public interface Driver {
    /**
     * Starts the driver if need be, and counts the GPUs, those that cannot be opened included. A node without an
     * NVIDIA device has none. After a failure the call may be repeated.
     */
    int count() throws DriverException;

    /** Attaches a GPU, which can take seconds. */
    Device open(int index) throws DriverException;

    /** Lets go of the driver before the process ends. */
    void shutDown();
}
