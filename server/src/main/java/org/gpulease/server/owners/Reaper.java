package org.gpulease.server.owners;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.gpulease.api.Text;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends a process: TERM, and KILL if that is not enough. */
public final class Reaper {
    private static final Logger LOG = LoggerFactory.getLogger(Reaper.class);
    private static final Duration GRACE = Duration.ofSeconds(2);

    private Reaper() {}

    /** Reads /proc, now and later on the executor. */
    public static void end(ProcessId process, String why, Executor executor) {
        if (signal(process, ProcessHandle::destroy)) {
            LOG.warn("ending pid {}: {}", process.pid(), Text.printable(why));
            Threads.inBackground(
                    Threads.delay(GRACE).thenRunAsync(() -> signal(process, ProcessHandle::destroyForcibly), executor));
        }
    }

    /** The handle checks the start time again as it signals, so a reused pid is safe. */
    private static boolean signal(ProcessId process, Predicate<ProcessHandle> signal) {
        return ProcessHandle.of(process.pid())
                .filter(handle -> new ProcSnapshot().find(process).isPresent())
                .filter(signal)
                .isPresent();
    }
}
