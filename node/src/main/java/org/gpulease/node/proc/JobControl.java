package org.gpulease.node.proc;

import java.util.Optional;

/**
 * How a process stands to its terminal.
 *
 * @param terminal the device number of the one that controls it, or 0
 * @param ignoresInterrupts as does whatever a script starts with {@code &}
 * @param isStopped as by Ctrl-Z
 */
public record JobControl(int terminal, boolean inForeground, boolean ignoresInterrupts, boolean isStopped) {
    private static final long SIGINT_BIT = 1 << 1;

    /** Empty if the process has gone. */
    public static Optional<JobControl> of(int pid) {
        return ProcFile.read(pid + "/stat").flatMap(ProcFile::fields).map(fields -> {
            int terminal = Integer.parseInt(fields[4]);
            boolean foreground = terminal == 0 || fields[2].equals(fields[5]);
            return new JobControl(
                    terminal, foreground, (Long.parseLong(fields[30]) & SIGINT_BIT) != 0, fields[0].equals("T"));
        });
    }
}
