package org.gpulease.lease;

import static java.util.stream.Collectors.joining;

import java.util.Collection;

/**
 * One GPU. Its identity is the UUID.
 *
 * @param index NVML's number, which follows PCI order
 * @param minor the N of /dev/nvidiaN, unrelated to the index
 */
public record Gpu(int index, String uuid, int minor, String name, long memoryBytes, Capability capability) {
    public Gpu {
        if (index < 0 || uuid.isBlank()) {
            throw new IllegalArgumentException("a GPU needs an index and a UUID, not " + index + " and '" + uuid + "'");
        }
    }

    /** Stands for a GPU that the driver counts but will not describe. */
    public static Gpu unopened(int index) {
        return new Gpu(index, "unknown-" + index, -1, "unknown", 0, Capability.UNKNOWN);
    }

    /** The GPUs' indices, as in {@code 0,1}. */
    public static String indices(Collection<Gpu> gpus) {
        return gpus.stream().map(gpu -> Integer.toString(gpu.index)).collect(joining(","));
    }

    public static String uuids(Collection<Gpu> gpus) {
        return gpus.stream().map(Gpu::uuid).collect(joining(","));
    }
}
