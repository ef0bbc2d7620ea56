package org.gpulease.api;

import static java.util.stream.Collectors.joining;

import java.util.Comparator;
import java.util.List;
import org.gpulease.lease.Gpu;

/**
 * How far CUDA's numbers for this node's GPUs can be foretold. By default CUDA puts the fastest GPU first, and it
 * leaves out any that it cannot open.
 *
 * @param firstUnsure the lowest number that CUDA may give to another GPU even in PCI order
 * @param fence for a caller in a fenced job, the job's GPUs here, which it knows as 0, 1 and so on; else empty
 */
public record Numbering(int gpus, int firstUnsure, List<Gpu> fence) {
    public Numbering {
        fence = fence.stream().sorted(Comparator.comparingInt(Gpu::index)).toList();
    }

    /** With the host's indices. */
    public Numbering(int gpus, int firstUnsure) {
        this(gpus, firstUnsure, List.of());
    }

    /** For a program that can open a job's GPUs and no others. */
    public static Numbering within(List<Gpu> share) {
        return new Numbering(share.size(), share.stream().anyMatch(Gpu::isInstance) ? 0 : share.size(), share);
    }

    /** For a program of which it is not known which GPUs CUDA will show it. */
    public Numbering unsure() {
        return new Numbering(gpus, 0, fence);
    }

    /** The number by which the caller knows the GPU, or -1 if it is not its job's. */
    public int numberOf(Gpu gpu) {
        return fence.isEmpty()
                ? gpu.index()
                : fence.stream().map(Gpu::uuid).toList().indexOf(gpu.uuid());
    }

    /** Whether the caller means the GPU by this number or UUID. */
    public boolean isNamed(Gpu gpu, String name) {
        return name.equalsIgnoreCase(gpu.uuid())
                || (numberOf(gpu) >= 0 && name.equals(Integer.toString(numberOf(gpu))));
    }

    /** As in {@code 0,1}. */
    public String numbers(List<Gpu> granted) {
        return granted.stream().map(gpu -> Integer.toString(numberOf(gpu))).collect(joining(","));
    }

    /** Whether these GPUs' numbers mean the same to a program with or without CUDA_DEVICE_ORDER=PCI_BUS_ID. */
    public boolean numbersHold(List<Gpu> granted, boolean pciOrder) {
        return (pciOrder || gpus == 1)
                && granted.stream().map(this::numberOf).allMatch(number -> number >= 0 && number < firstUnsure);
    }

    /** For CUDA_VISIBLE_DEVICES: numbers, which all programs understand, where they are certain, and else UUIDs. */
    public String value(List<Gpu> granted, boolean pciOrder) {
        return numbersHold(granted, pciOrder) ? numbers(granted) : Gpu.uuids(granted);
    }
}
