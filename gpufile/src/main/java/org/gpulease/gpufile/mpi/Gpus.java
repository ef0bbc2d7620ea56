package org.gpulease.gpufile.mpi;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpulease.gpufile.GpuFile;

/** The GPUs that a launch is to use. */
sealed interface Gpus {
    Map<String, Integer> countByHost();

    /** The value of gpulease-rank's --devices. */
    String forWrapper();

    /** GPUs that the caller has, each named as in CUDA_VISIBLE_DEVICES. */
    record Held(Map<String, List<String>> byHost) implements Gpus {
        static Held of(GpuFile file) {
            Map<String, List<String>> byHost = new LinkedHashMap<>();
            file.indicesByHost()
                    .forEach((host, indices) -> byHost.put(
                            host, indices.stream().sorted().map(String::valueOf).toList()));
            return new Held(byHost);
        }

        @Override
        public Map<String, Integer> countByHost() {
            Map<String, Integer> counts = new LinkedHashMap<>();
            byHost.forEach((host, devices) -> counts.put(host, devices.size()));
            return counts;
        }

        @Override
        public String forWrapper() {
            Set<List<String>> different = Set.copyOf(byHost.values());
            return different.size() == 1
                    ? String.join(",", different.iterator().next())
                    : byHost.entrySet().stream()
                            .map(host -> host.getKey() + "=" + String.join(",", host.getValue()))
                            .collect(joining("+"));
        }
    }

    /** GPUs on this host that {@code gpulease run} is yet to choose. */
    record Wanted(String host, int count) implements Gpus {
        @Override
        public Map<String, Integer> countByHost() {
            return Map.of(host, count);
        }

        @Override
        public String forWrapper() {
            return "inherited";
        }
    }
}
