package org.gpulease.slurm.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.gpulease.api.Ranges;

/**
 * This host's processors as Slurm counts them: cores, numbered socket by socket. That is not the kernel's numbering,
 * which counts hardware threads and may alternate between sockets.
 */
record CpuSockets(List<Socket> sockets) {
    static final Path SYSFS = Path.of("/sys/devices/system/cpu");

    /** @param cpus the kernel's numbers */
    record Socket(Set<Integer> cpus, int cores) {}

    static CpuSockets read(Path sysfs) throws IOException {
        Map<String, Set<Integer>> cpus = new LinkedHashMap<>();
        Map<String, Set<String>> cores = new HashMap<>();
        for (int cpu : Ranges.numbers(Files.readString(sysfs.resolve("online")).strip())) {
            Path topology = sysfs.resolve("cpu" + cpu).resolve("topology");
            if (!Files.isDirectory(topology)) {
                return new CpuSockets(List.of());
            }
            String socket = Files.readString(topology.resolve("physical_package_id"));
            cpus.computeIfAbsent(socket, id -> new HashSet<>()).add(cpu);
            cores.computeIfAbsent(socket, id -> new HashSet<>())
                    .add(Files.readString(topology.resolve("thread_siblings_list")));
        }
        return new CpuSockets(cpus.entrySet().stream()
                .map(socket -> new Socket(
                        socket.getValue(),
                        cores.getOrDefault(socket.getKey(), Set.of()).size()))
                .toList());
    }

    /** All cores of the sockets that have any of these processors, since Slurm binds a GPU to whole sockets. */
    Optional<String> coresNear(Set<Integer> cpus) {
        List<String> ranges = new ArrayList<>();
        int first = 0;
        for (Socket socket : sockets) {
            if (!Collections.disjoint(socket.cpus(), cpus)) {
                ranges.add(socket.cores() == 1 ? Integer.toString(first) : first + "-" + (first + socket.cores() - 1));
            }
            first += socket.cores();
        }
        return ranges.isEmpty() ? Optional.empty() : Optional.of(String.join(",", ranges));
    }
}
