package org.gpulease.node.gpu;

import java.util.List;
import java.util.Map;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Topology;

/**
 * A simulated node.
 *
 * @param instances the MIG instances of the GPUs that are split, by index
 */
record Profile(List<Gpu> gpus, Map<Integer, List<Gpu>> instances, Topology topology) {}
