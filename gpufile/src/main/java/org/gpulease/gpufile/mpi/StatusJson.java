package org.gpulease.gpufile.mpi;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What {@code gpulease status --json} says of the node's GPUs. */
record StatusJson(List<Map<?, ?>> gpus) {
    static Optional<StatusJson> parse(String json) {
        try {
            return Optional.of(new StatusJson(objects(JSON.std.mapFrom(json).get("gpus"))));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Like {@link #parse}, but gives nothing, and loads no parser, if no process has a lease of its own. */
    static Optional<StatusJson> parseIfProcessesLease(String json) {
        return json.contains("\"pid\"") ? parse(json) : Optional.empty();
    }

    private static List<Map<?, ?>> objects(@Nullable Object array) {
        return array instanceof List<?> list
                ? list.stream().<Map<?, ?>>map(Map.class::cast).toList()
                : List.of();
    }

    /** The GPUs that this process can open, if it is in a fence that has some; else none. */
    private List<Map<?, ?>> inFence() {
        List<Map<?, ?>> opened = gpus.stream()
                .filter(gpu -> new File("/dev/nvidia" + gpu.get("minor")).canRead())
                .toList();
        boolean denied = gpus.stream()
                .anyMatch(gpu -> !opened.contains(gpu) && new File("/dev/nvidia" + gpu.get("minor")).exists());
        return denied ? opened : List.of();
    }

    /** How many GPUs the caller could have without an admin's help. */
    int inService() {
        List<Map<?, ?>> fence = inFence();
        return (int) (fence.isEmpty() ? gpus : fence)
                .stream()
                        .filter(gpu -> !List.of("failed", "drained").contains(String.valueOf(gpu.get("state"))))
                        .count();
    }

    /** Whether the GPU, named as in CUDA_VISIBLE_DEVICES, is leased to one of these processes or to this job. */
    boolean isLeasedTo(String device, Set<String> pids, Optional<String> job) {
        List<Map<?, ?>> fence = inFence();
        return gpus.stream()
                .filter(gpu -> device.equals(String.valueOf(fence.isEmpty() ? gpu.get("index") : fence.indexOf(gpu)))
                        || device.equals(gpu.get("uuid")))
                .flatMap(gpu -> objects(gpu.get("leases")).stream())
                .anyMatch(lease -> pids.contains(String.valueOf(lease.get("pid")))
                        || job.filter(id -> id.equals(lease.get("job"))).isPresent());
    }
}
