package org.gpulease.api;

import java.util.List;
import java.util.Optional;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Request;

/**
 * The node at one moment.
 *
 * @param simulated the profile, if these GPUs are not real
 * @param driverFault cause and remedy, while the driver cannot be used
 * @param gpus in index order
 * @param waiting in the order in which they will be served
 */
public record NodeStatus(
        String node,
        Optional<String> simulated,
        Optional<String> driverFault,
        List<GpuStatus> gpus,
        List<Request> waiting) {
    public NodeStatus {
        gpus = List.copyOf(gpus);
        waiting = List.copyOf(waiting);
    }
}
