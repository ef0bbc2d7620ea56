package org.gpulease.api;

import java.util.List;
import org.gpulease.lease.Gpu;

/**
 * How far CUDA's numbers for this node's GPUs can be foretold. By default CUDA puts the fastest GPU first, and it
 * leaves out any that it cannot open.
 *
 * @param firstFailed the lowest index of a failed GPU, or {@code gpus} if there is none
 */
public record Numbering(int gpus, int firstFailed) {
    /** Whether these GPUs' indices mean the same to a program with or without CUDA_DEVICE_ORDER=PCI_BUS_ID. */
    public boolean indicesHold(List<Gpu> granted, boolean pciOrder) {
        return (pciOrder || gpus == 1) && granted.stream().allMatch(gpu -> gpu.index() < firstFailed);
    }

    /** For CUDA_VISIBLE_DEVICES: indices, which all programs understand, where they are certain, and else UUIDs. */
    public String value(List<Gpu> granted, boolean pciOrder) {
        return indicesHold(granted, pciOrder) ? Gpu.indices(granted) : Gpu.uuids(granted);
    }
}
