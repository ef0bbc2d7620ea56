package org.gpulease.api;

import java.util.List;
import org.gpulease.lease.Gpu;

/**
 * How far CUDA's numbers for this node's GPUs can be foretold. By default CUDA puts the fastest GPU first, and it
 * leaves out any that it cannot open.
 *
 * @param firstUnsure the lowest index that CUDA may know by another number even in PCI order
 */
public record Numbering(int gpus, int firstUnsure) {
    /** For a program in a device cgroup, to which CUDA shows only some GPUs, numbered from 0. */
    public Numbering behindFence() {
        return new Numbering(gpus, 0);
    }
    /** Whether these GPUs' indices mean the same to a program with or without CUDA_DEVICE_ORDER=PCI_BUS_ID. */
    public boolean indicesHold(List<Gpu> granted, boolean pciOrder) {
        return (pciOrder || gpus == 1) && granted.stream().allMatch(gpu -> gpu.index() < firstUnsure);
    }

    /** For CUDA_VISIBLE_DEVICES: indices, which all programs understand, where they are certain, and else UUIDs. */
    public String value(List<Gpu> granted, boolean pciOrder) {
        return indicesHold(granted, pciOrder) ? Gpu.indices(granted) : Gpu.uuids(granted);
    }
}
