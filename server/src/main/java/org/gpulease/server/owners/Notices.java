package org.gpulease.server.owners;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.gpulease.api.Describe;
import org.gpulease.api.Text;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.gpulease.lease.Owner;
import org.gpulease.node.ipc.Stderr;
import org.gpulease.server.threads.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells a lease's owner something about it, on its stderr and in the log. It never blocks. */
public final class Notices {
    private static final Logger LOG = LoggerFactory.getLogger(Notices.class);

    private final Executor log = Threads.serial("notices");
    /** A user can make a write to their stderr block for good. */
    private final Map<Integer, Executor> threadsByUid = new ConcurrentHashMap<>();

    void tell(Lease lease, String news) {
        String line = "the lease of GPU " + Gpu.indices(lease.gpus()) + " " + news;
        log.execute(() -> LOG.info("{}: {}", Text.printable(Describe.holder(lease.user(), lease.owner())), line));
        if (lease.owner() instanceof Owner.Program owner) {
            threadsByUid
                    .computeIfAbsent(owner.uid(), uid -> Threads.serial("notices"))
                    .execute(() -> Stderr.tell(owner.process(), owner.uid(), "gpulease: " + line));
        }
    }
}
