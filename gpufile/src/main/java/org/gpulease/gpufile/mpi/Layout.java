package org.gpulease.gpufile.mpi;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.gpufile.GpuFileException;

/** How many ranks each host runs. */
record Layout(List<HostRanks> hosts) {
    record HostRanks(String name, int gpus, int ranks) {}

    Layout {
        hosts = List.copyOf(hosts);
    }

    /**
     * Too few ranks fill the first GPUs, which keeps them on few hosts; too many are spread evenly.
     *
     * @param ranks empty to fill all GPUs
     */
    static Layout of(Map<String, Integer> gpusByHost, Optional<Integer> ranks, int ranksPerGpu) {
        long gpus = 0;
        for (int count : gpusByHost.values()) {
            gpus += count;
        }
        long left = ranks.isPresent() ? ranks.get() : gpus * ranksPerGpu;
        if (left > RankCount.MOST) {
            throw new GpuFileException(left + " ranks are over the limit of " + RankCount.MOST + "; give -np");
        }
        long each = Math.max(ranksPerGpu, left / gpus);
        long extra = Math.max(0, left - each * gpus);
        List<HostRanks> hosts = new ArrayList<>();
        for (Map.Entry<String, Integer> host : gpusByHost.entrySet()) {
            long extraHere = Math.min(extra, host.getValue());
            long here = Math.min(left, each * host.getValue() + extraHere);
            if (here > 0) {
                hosts.add(new HostRanks(host.getKey(), host.getValue(), (int) here));
            }
            extra -= extraHere;
            left -= here;
        }
        return new Layout(hosts);
    }

    int ranks() {
        int ranks = 0;
        for (HostRanks host : hosts) {
            ranks += host.ranks();
        }
        return ranks;
    }

    /** Why the command cannot run on GPUs in exclusive mode, if so. */
    Optional<String> needForDefaultMode(List<String> command) {
        boolean sideBySide = false;
        for (HostRanks host : hosts) {
            if (host.ranks() > host.gpus()) {
                return Optional.of("several ranks share a GPU");
            }
            sideBySide |= host.ranks() > 1;
        }
        return sideBySide && Amber.usesPeerAccess(command)
                ? Optional.of("AMBER's ranks open each other's GPUs")
                : Optional.empty();
    }
}
