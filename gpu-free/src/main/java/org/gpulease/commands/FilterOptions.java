package org.gpulease.commands;

import java.util.Set;
import org.gpulease.lease.Capability;
import org.gpulease.lease.GpuFilter;
import picocli.CommandLine.Option;

/** The options that say which kinds of GPU will do. */
final class FilterOptions {
    @Option(names = "--model", paramLabel = "TEXT", description = "Only GPUs with this in their name, as in V100.")
    String model = "";

    @Option(
            names = "--min-memory",
            paramLabel = "SIZE",
            description = "Only GPUs with at least this much memory, as in 10G.")
    long minMemoryBytes;

    @Option(
            names = "--min-capability",
            paramLabel = "X.Y",
            description = "Only GPUs of at least this compute capability.")
    Capability minCapability = Capability.UNKNOWN;

    GpuFilter filter(Set<Integer> indices) {
        return new GpuFilter(model.strip(), minMemoryBytes, minCapability, indices);
    }
}
