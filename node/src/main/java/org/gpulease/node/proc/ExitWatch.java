package org.gpulease.node.proc;

import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.os.Libc;

/**
 * Sleeps until a watched process exits. It uses pidfds, and polls /proc for a process that has none, as on kernels
 * before 5.3. All but {@link #wake} is for one thread.
 */
public final class ExitWatch {
    private static final int PIDFD_OPEN = 434;
    private static final int CLOSE_ON_EXEC_NONBLOCKING = 0x80000 | 0x800;
    private static final int READABLE = 1;
    private static final int NO_DESCRIPTOR = -1;
    private static final long POLL_MILLIS = 50;

    private final int wakeUp = Libc.eventfd(0, CLOSE_ON_EXEC_NONBLOCKING);
    private final Map<ProcessId, Integer> watched = new LinkedHashMap<>();

    /** Watches these processes and no others. */
    public void watchOnly(Set<ProcessId> processes) {
        for (ProcessId process : List.copyOf(watched.keySet())) {
            if (!processes.contains(process)) {
                unwatch(process);
            }
        }
        processes.forEach(process -> watched.computeIfAbsent(process, ExitWatch::open));
    }

    private static int open(ProcessId process) {
        int descriptor = (int) Libc.syscall(PIDFD_OPEN, process.pid(), 0);
        // The pid may have passed to another process before the descriptor pinned it.
        if (descriptor >= 0 && new ProcSnapshot().find(process).isEmpty()) {
            Libc.close(descriptor);
            return NO_DESCRIPTOR;
        }
        return descriptor;
    }

    private void unwatch(ProcessId process) {
        Integer descriptor = watched.remove(process);
        if (descriptor != null && descriptor != NO_DESCRIPTOR) {
            Libc.close(descriptor);
        }
    }

    /** Waits for an exit, a {@link #wake} or the time, and gives those that have exited, no longer watched. */
    public Set<ProcessId> await(Duration longest) {
        Set<ProcessId> exited = new HashSet<>();
        var snapshot = new ProcSnapshot();
        List<ProcessId> order = List.copyOf(watched.keySet());
        // Each struct pollfd is two ints: the descriptor, then the events asked for and, in the high half, seen.
        int[] polls = new int[2 * (order.size() + 1)];
        Arrays.fill(polls, READABLE);
        polls[2 * order.size()] = wakeUp;
        long millis = longest.toMillis();
        for (int i = 0; i < order.size(); i++) {
            polls[2 * i] = watched.getOrDefault(order.get(i), NO_DESCRIPTOR);
            if (polls[2 * i] == NO_DESCRIPTOR) {
                millis = Math.min(millis, POLL_MILLIS);
                if (snapshot.find(order.get(i)).isEmpty()) {
                    exited.add(order.get(i));
                }
            }
        }
        Libc.poll(polls, order.size() + 1L, exited.isEmpty() ? (int) Math.max(millis, 0) : 0);
        Libc.eventfd_read(wakeUp, new long[1]);
        for (int i = 0; i < order.size(); i++) {
            if (polls[2 * i + 1] != READABLE) {
                exited.add(order.get(i));
            }
        }
        exited.forEach(this::unwatch);
        return exited;
    }

    /** Ends the current or next {@link #await}. For any thread. */
    public void wake() {
        Libc.eventfd_write(wakeUp, 1);
    }
}
