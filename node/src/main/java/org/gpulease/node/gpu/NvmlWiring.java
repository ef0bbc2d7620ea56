package org.gpulease.node.gpu;

import static java.util.stream.Collectors.toSet;

import com.sun.jna.Pointer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.gpulease.lease.Topology;

/** Reads how real GPUs are connected, link by link, since asking about each pair's NVLinks takes minutes. */
final class NvmlWiring {
    private static final int MOST_LINKS = 36;
    private static final int SWITCH = 2;
    private static final int CPU_WORDS = 64;

    private final Nvml nvml;
    private final Pointer handle;
    private final Optional<List<Integer>> address;
    private final List<List<Integer>> linkedTo = new ArrayList<>();
    private int switchLinks;

    private NvmlWiring(Nvml nvml, Pointer handle) {
        this.nvml = nvml;
        this.handle = handle;
        address = address(List.of("nvmlDeviceGetPciInfo_v3", "nvmlDeviceGetPciInfo_v2"), handle);
        for (int link = 0; link < MOST_LINKS; link++) {
            int[] active = {0};
            int[] type = {0};
            if (nvml.call("nvmlDeviceGetNvLinkState", handle, link, active) != ReturnCode.SUCCESS || active[0] == 0) {
                continue;
            }
            if (nvml.call("nvmlDeviceGetNvLinkRemoteDeviceType", handle, link, type) == ReturnCode.SUCCESS
                    && type[0] == SWITCH) {
                switchLinks++;
            } else {
                address(
                                List.of("nvmlDeviceGetNvLinkRemotePciInfo_v2", "nvmlDeviceGetNvLinkRemotePciInfo"),
                                handle,
                                link)
                        .ifPresent(linkedTo::add);
            }
        }
    }

    /** Whatever the driver will not say counts as the worst. */
    static Topology read(Nvml nvml, Map<Integer, Pointer> handles) {
        Map<Integer, NvmlWiring> wirings = new TreeMap<>();
        handles.forEach((index, handle) -> wirings.put(index, new NvmlWiring(nvml, handle)));
        Map<Integer, Map<Integer, Integer>> scores = new HashMap<>();
        Map<Integer, Set<Integer>> cpus = new HashMap<>();
        wirings.forEach((index, wiring) -> {
            cpus.put(index, wiring.cpus());
            wirings.forEach((later, other) -> {
                if (later > index) {
                    scores.computeIfAbsent(index, unused -> new HashMap<>()).put(later, wiring.score(other));
                }
            });
        });
        return new Topology(scores, cpus);
    }

    /** Domain, bus and device, which lie at the same place in every version of nvmlPciInfo_t. */
    private Optional<List<Integer>> address(List<String> functions, Object... leading) {
        int[] info = new int[17];
        Object[] arguments = Arrays.copyOf(leading, leading.length + 1);
        arguments[leading.length] = info;
        return nvml.callFirst(functions, arguments) == ReturnCode.SUCCESS
                ? Optional.of(List.of(info[4], info[5], info[6]))
                : Optional.empty();
    }

    private int score(NvmlWiring other) {
        // NVML's levels are 0, 10, ... 50, in the order of the routes.
        int[] level = {0};
        Topology.PciRoute[] routes = Topology.PciRoute.values();
        boolean known =
                nvml.call("nvmlDeviceGetTopologyCommonAncestor", handle, other.handle, level) == ReturnCode.SUCCESS
                        && level[0] >= 0
                        && level[0] / 10 < routes.length;
        int direct = other.address
                .map(target -> Collections.frequency(linkedTo, target))
                .orElse(0);
        return (known ? routes[level[0] / 10] : Topology.PciRoute.SYS)
                .scoreWith(direct + Math.min(switchLinks, other.switchLinks));
    }

    private Set<Integer> cpus() {
        long[] words = new long[CPU_WORDS];
        return nvml.call("nvmlDeviceGetCpuAffinity", handle, CPU_WORDS, words) == ReturnCode.SUCCESS
                ? BitSet.valueOf(words).stream().boxed().collect(toSet())
                : Set.of();
    }
}
