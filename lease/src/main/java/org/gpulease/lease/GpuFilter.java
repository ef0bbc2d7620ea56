package org.gpulease.lease;

import java.util.Locale;
import java.util.Set;

/**
 * Which GPUs a request will take.
 *
 * @param model any part of the name, in any letter case
 * @param indices the only indices that will do, or empty for any
 */
public record GpuFilter(String model, long minMemoryBytes, Capability minCapability, Set<Integer> indices) {
    public static final GpuFilter ANY = new GpuFilter("", 0, Capability.UNKNOWN, Set.of());

    public GpuFilter {
        indices = Set.copyOf(indices);
    }

    public boolean matches(Gpu gpu) {
        return gpu.memoryBytes() >= minMemoryBytes
                && gpu.capability().compareTo(minCapability) >= 0
                && (indices.isEmpty() || indices.contains(gpu.index()))
                && isModelIn(gpu.name());
    }

    /** Whether it asks for this MIG instance by its index, or by more of its name than the model of its GPU. */
    boolean namesInstance(Gpu instance) {
        int profile = instance.name().indexOf(" MIG");
        return !indices.isEmpty() || !isModelIn(instance.name().substring(0, Math.max(profile, 0)));
    }

    private boolean isModelIn(String name) {
        // Changing the case of a long text can be very slow.
        return model.isEmpty()
                || (model.length() <= name.length()
                        && name.toLowerCase(Locale.ROOT).contains(model.toLowerCase(Locale.ROOT)));
    }
}
