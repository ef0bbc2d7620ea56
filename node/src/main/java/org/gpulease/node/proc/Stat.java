package org.gpulease.node.proc;

import org.gpulease.lease.ProcessId;

/**
 * What /proc/PID/stat says of a live process.
 *
 * @param isFork whether it has not exec'd since it was forked
 * @param image where its stack and arguments lie, which a fork shares with its parent
 * @param faults its own page faults
 * @param childFaults those of the descendants that have ended and been waited for
 * @param cpuTicks its own processor time
 */
public record Stat(
        ProcessId id,
        String name,
        int parent,
        int group,
        int session,
        boolean isFork,
        String image,
        long faults,
        long childFaults,
        long cpuTicks) {
    public int pid() {
        return id.pid();
    }
}
