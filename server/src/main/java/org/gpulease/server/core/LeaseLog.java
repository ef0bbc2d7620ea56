package org.gpulease.server.core;

import org.gpulease.api.Describe;
import org.gpulease.api.Text;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Lease;
import org.slf4j.Logger;

/** Logs each grant and release. */
public record LeaseLog(Logger log) implements Conductor.Listener {

    @Override
    public void granted(Lease lease) {
        log("leased", lease);
    }

    @Override
    public void ended(Lease lease) {
        log("released", lease);
    }

    private void log(String verb, Lease lease) {
        log.info(
                "{} GPU {}: {}",
                verb,
                Gpu.indices(lease.gpus()),
                Text.printable(Describe.holder(lease.user(), lease.owner())));
    }
}
