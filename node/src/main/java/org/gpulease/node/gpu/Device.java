package org.gpulease.node.gpu;

import java.util.List;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;

/** An attached GPU. Its calls are made by one thread at a time, and all but {@link #gpu} may block for ever. */
public interface Device {
    Gpu gpu();

    /** The pids that have a compute context. Graphics processes, such as Xorg, are not among them. */
    List<Integer> computeProcesses() throws DriverException;

    ComputeMode computeMode() throws DriverException;

    /** Sets the mode, or returns false if this process or this GPU may not change modes at all. */
    boolean setComputeMode(ComputeMode mode) throws DriverException;
}
