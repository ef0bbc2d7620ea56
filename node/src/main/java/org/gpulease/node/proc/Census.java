package org.gpulease.node.proc;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
public final class Census {
    /** With fewer forks than this since the last look, pids have not gone all the way round on any usable node. */
    private static final long FEW_FORKS = 4096;

    /**
     * How far the kernel has got.
     *
     * @param lastPid the pid that it gave out last, or 0 if it does not say
     * @param forks how many it has given out since boot
     */
    record Progress(int lastPid, long forks) {
        static Progress now() {
            try {
                int lastPid = Census.lastPid();
                String totals = Files.readString(Path.of("/proc/stat"));
                int forks = totals.indexOf("\nprocesses ") + "\nprocesses ".length();
                return new Progress(lastPid, Long.parseLong(totals.substring(forks, totals.indexOf('\n', forks))));
            } catch (IOException hidden) {
                return new Progress(0, 0);
            }
        }
    }

    private final Map<Integer, ProcessId> known = new HashMap<>();
    private Progress last = new Progress(0, 0);

    /** Stands between the processes that exist now and all later ones. Never earlier than one that is known to exist. */
    public static ProcessId markNow(ProcessId existing) {
        try {
            String uptime = Files.readString(Path.of("/proc/uptime"));
            // It is given in hundredths of a second, as start times are.
            var mark = new ProcessId(
                    lastPid(),
                    Long.parseLong(uptime.substring(0, uptime.indexOf(' ')).replace(".", "")));
            return mark.pid() != 0 && mark.startedAfter(existing) ? mark : existing;
        } catch (IOException hidden) {
            return existing;
        }
    }

    private static int lastPid() throws IOException {
        String load = Files.readString(Path.of("/proc/loadavg")).strip();
        return Integer.parseInt(load.substring(load.lastIndexOf(' ') + 1));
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
