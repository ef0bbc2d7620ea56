package org.gpulease.node.gpu;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.gpulease.lease.Activity;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;

/** An attached GPU. Its calls are made by one thread at a time, and all but {@link #gpu} may block for ever. */
public interface Device {
    Gpu gpu();

    /** The pids that have a compute context. Graphics processes, such as Xorg, are not among them. A GPU that is split has none: they are its instances'. */
    List<Integer> computeProcesses() throws DriverException;

    /** For a GPU without compute processes: the memory in use, or empty if something else may account for it. */
    OptionalLong unlistedBytes() throws DriverException;

    /** A part that the GPU will not give, for whatever reason, is left out: a GPU can be leased without it. */
    Activity activity() throws DriverException;

    /** The Xid errors since the last call, or since the GPU was attached. */
    List<Integer> newXids() throws DriverException;

    /** A fault of its memory, or one that the driver wants mended, in words that change when it gets worse. */
    Optional<String> defect() throws DriverException;

    /** The defect that a count of uncorrected errors is, if any. */
    static Optional<String> eccDefect(long errors) {
        return errors > 0 ? Optional.of("double-bit ECC errors: " + errors) : Optional.empty();
    }

    /** Its MIG instances, or empty if MIG is off. */
    Optional<List<Device>> instances() throws DriverException;

    ComputeMode computeMode() throws DriverException;

    /** Sets the mode, or returns false if this process or this GPU may not change modes at all. */
    boolean setComputeMode(ComputeMode mode) throws DriverException;
}
