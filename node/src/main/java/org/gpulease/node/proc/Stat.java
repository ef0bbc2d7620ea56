package org.gpulease.node.proc;

import org.gpulease.lease.ProcessId;

/**
 * What /proc/PID/stat says of a live process.
 *
 * @param isFork whether it has not exec'd since it was forked
 * @param image where its stack and arguments lie, which a fork shares with its parent
 * @param isBare whether its last exec is complete, and gave it no environment
 */
public record Stat(ProcessId id, String name, int parent, int session, boolean isFork, String image, boolean isBare) {
    public int pid() {
        return id.pid();
    }
}
