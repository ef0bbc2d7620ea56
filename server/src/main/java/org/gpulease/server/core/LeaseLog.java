package org.gpulease.server.core;

import java.util.concurrent.Executor;
import org.gpulease.api.Describe;
import org.gpulease.api.Text;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each grant and release, on a thread of its own, since a log can block. */
public final class LeaseLog implements Conductor.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(LeaseLog.class);

    private final Executor thread = Threads.serial("log");

    @Override
    public void granted(Lease lease) {
        log("leased", lease);
    }

    @Override
    public void ended(Lease lease) {
        log("released", lease);
    }

    private void log(String verb, Lease lease) {
        thread.execute(() -> LOG.info(
                "{} GPU {}: {}",
                verb,
                Gpu.indices(lease.gpus()),
                Text.printable(Describe.holder(lease.user(), lease.owner()))));
    }
}
