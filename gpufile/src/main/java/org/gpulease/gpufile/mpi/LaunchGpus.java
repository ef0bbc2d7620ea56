package org.gpulease.gpufile.mpi;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.gpulease.gpufile.GpuFile;

/** The GPUs that a launch is to use. */
sealed interface LaunchGpus {
    Map<String, Integer> countByHost();

    /** The value of gpulease-rank's --devices. */
    String forWrapper();

    /** GPUs that the caller has, each named as in CUDA_VISIBLE_DEVICES. */
    record Held(Map<String, List<String>> byHost) implements LaunchGpus {
        static Held of(GpuFile file) {
            Map<String, List<String>> byHost = new LinkedHashMap<>();
            for (String host : file.indicesByHost().keySet()) {
                byHost.put(host, file.devicesOn(host));
            }
            return new Held(byHost);
        }

        @Override
        public Map<String, Integer> countByHost() {
            Map<String, Integer> counts = new LinkedHashMap<>();
            for (Map.Entry<String, List<String>> host : byHost.entrySet()) {
                counts.put(host.getKey(), host.getValue().size());
            }
            return counts;
        }

        @Override
        public String forWrapper() {
            Set<List<String>> different = Set.copyOf(byHost.values());
            if (different.size() == 1) {
                return String.join(",", different.iterator().next());
            }
            var list = new StringJoiner("+");
            for (Map.Entry<String, List<String>> host : byHost.entrySet()) {
                list.add(host.getKey() + "=" + String.join(",", host.getValue()));
            }
            return list.toString();
        }
    }

    /** GPUs on this host that {@code gpulease run} is yet to choose. */
    record Wanted(String host, int count) implements LaunchGpus {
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
