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
                // Changing the case of a long text can be very slow.
                && model.length() <= gpu.name().length()
                && (model.isEmpty() || gpu.name().toLowerCase(Locale.ROOT).contains(model.toLowerCase(Locale.ROOT)));
    }
}
