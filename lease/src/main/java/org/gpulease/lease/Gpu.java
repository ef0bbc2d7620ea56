package org.gpulease.lease;

import static java.util.stream.Collectors.joining;

import java.util.Collection;

/**
 * One GPU. Its identity is the UUID.
 *
 * @param index NVML's number, which follows PCI order; for a MIG instance, see {@link #instanceIndex}
 * @param minor the N of /dev/nvidiaN, unrelated to the index
 */
public record Gpu(int index, String uuid, int minor, String name, long memoryBytes, Capability capability) {
    private static final int INSTANCES_FROM = 1000;
    private static final int INSTANCES_PER_CARD = 100;

    public Gpu {
        if (index < 0 || uuid.isBlank()) {
            throw new IllegalArgumentException("a GPU needs an index and a UUID, not " + index + " and '" + uuid + "'");
        }
    }

    /** A grant hashes GPUs hundreds of times, and a record's own way is slow. */
    @Override
    public int hashCode() {
        return index;
    }

    /** Stands for a GPU that the driver counts but will not describe. */
    public static Gpu unopened(int index) {
        return undescribed(index, "unknown-" + index);
    }

    /** Stands for a GPU of which only this much is known. */
    public static Gpu undescribed(int index, String uuid) {
        return new Gpu(index, uuid, -1, "unknown", 0, Capability.UNKNOWN);
    }

    /** MIG instances have no index in NVML. Those of GPU 2 get 1200, 1201 and so on. */
    public static int instanceIndex(int card, int slot) {
        return INSTANCES_FROM + card * INSTANCES_PER_CARD + slot;
    }

    /** Whether it is a MIG instance. */
    public boolean isInstance() {
        return index >= INSTANCES_FROM;
    }

    /** Its own index, or for a MIG instance that of its GPU. */
    public int cardIndex() {
        return isInstance() ? (index - INSTANCES_FROM) / INSTANCES_PER_CARD : index;
    }

    /** Whether this is its index or UUID. */
    public boolean isNamed(String text) {
        return text.equalsIgnoreCase(uuid) || text.equals(Integer.toString(index));
    }

    /** The GPUs' indices, as in {@code 0,1}. */
    public static String indices(Collection<Gpu> gpus) {
        return gpus.stream().map(gpu -> Integer.toString(gpu.index)).collect(joining(","));
    }

    public static String uuids(Collection<Gpu> gpus) {
        return gpus.stream().map(Gpu::uuid).collect(joining(","));
    }
}
