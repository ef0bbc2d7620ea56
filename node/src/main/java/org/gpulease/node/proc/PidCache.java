package org.gpulease.node.proc;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.gpulease.lease.ProcessId;

/**
 * Remembers when each process started, so that a search for young ones need not read the thousands of old ones again.
 * An entry goes stale only if its pid is given out anew, and the kernel gives pids out in order. For one thread.
 */
public final class PidCache {
    /** With fewer forks than this since the last look, pids have not gone all the way round on any usable node. */
    private static final long FEW_FORKS = 4096;

    private static final int FEW_PROBES = 512;
    private static final String FORKS = "\nprocesses ";

    /**
     * How far the kernel has got.
     *
     * @param lastPid the pid that it gave out last, or 0 if it does not say
     * @param forks how many it has given out since boot
     */
    record Progress(int lastPid, long forks) {
        static Progress now() {
            return new Progress(PidCache.lastPid(), PidCache.forks());
        }
    }

    private final Map<Integer, ProcessId> known = new HashMap<>();
    private Progress last = new Progress(0, 0);
    /** How many forks there had been at each mark that is {@link #follow}ed. */
    private final Map<ProcessId, Long> forksAt = new HashMap<>();

    /** Stands between the processes that exist now and all later ones. Never earlier than one that is known to exist. */
    public static ProcessId markNow(ProcessId existing) {
        var mark = new ProcessId(lastPid(), ticks());
        return mark.pid() != 0 && mark.startedAfter(existing) ? mark : existing;
    }

    /** The uptime in hundredths of a second, as start times are, or 0. */
    static long ticks() {
        String uptime = read("uptime");
        return uptime.isEmpty()
                ? 0
                : Long.parseLong(uptime.substring(0, uptime.indexOf(' ')).replace(".", ""));
    }

    /** The pid that the kernel gave out last, or 0 if it does not say. */
    static int lastPid() {
        String load = read("loadavg").strip();
        return load.isEmpty() ? 0 : Integer.parseInt(load.substring(load.lastIndexOf(' ') + 1));
    }

    private static long forks() {
        String totals = read("stat");
        int start = totals.indexOf(FORKS) + FORKS.length();
        return totals.isEmpty() ? 0 : Long.parseLong(totals.substring(start, totals.indexOf('\n', start)));
    }

    private static String read(String name) {
        return ProcFile.read(name).orElse("");
    }

    /** Makes searches from the mark cheap, for as long as few pids follow it. It works only for a mark just made. */
    public void follow(ProcessId mark) {
        long forks = forks();
        forksAt.values().removeIf(then -> forks - then >= FEW_FORKS);
        // In a tick or two, pids cannot go all the way round.
        long age = ticks() - mark.startTicks();
        if (forks != 0 && age >= 0 && age <= 1) {
            forksAt.put(mark, forks);
        }
    }

    /** Whether trying each pid from the mark to this one may do, and costs less than a listing. */
    boolean isWorthProbing(ProcessId mark, int lastPid) {
        return forksAt.containsKey(mark) && lastPid - mark.pid() < FEW_PROBES;
    }

    boolean hasNotWrappedSince(ProcessId mark) {
        Long then = forksAt.get(mark);
        return then != null && forks() - then < FEW_FORKS;
    }

    /** Forgets the pids that may have been given out since the last call. */
    void advanceTo(Progress now) {
        if (last.lastPid() == 0 || now.lastPid() < last.lastPid() || now.forks() - last.forks() >= FEW_FORKS) {
            known.clear();
        } else if (now.lastPid() - last.lastPid() > known.size()) {
            known.keySet().removeIf(pid -> pid > last.lastPid() && pid <= now.lastPid());
        } else {
            IntStream.rangeClosed(last.lastPid() + 1, now.lastPid()).forEach(known::remove);
        }
        last = now;
    }

    /** Drops the dead once they are many. */
    void retain(List<Integer> listed) {
        if (known.size() > 2 * listed.size()) {
            known.keySet().retainAll(new HashSet<>(listed));
        }
    }

    void record(ProcessId process) {
        known.put(process.pid(), process);
    }

    boolean knowsAsOlder(int pid, ProcessId mark) {
        ProcessId process = known.get(pid);
        return process != null && !process.startedAfter(mark);
    }
}
