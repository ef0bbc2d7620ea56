package org.gpulease.server.jobs;

import java.time.Duration;
import org.gpulease.api.BatchSystem;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.ProcSnapshot;

/** Judges whether a job is over though no epilogue has said so. It looks at files, so it may block. */
final class Liveness {
    /** A sister's MOM writes the job's file only after its own prologues. */
    private static final Duration GRACE = Duration.ofSeconds(60);

    private final BatchSystem batchSystem;

    Liveness(BatchSystem batchSystem) {
        this.batchSystem = batchSystem;
    }

    /** The record, marked as seen if the batch system has the job now. */
    JobRecord noticed(JobRecord record) {
        return !record.seen() && presence(record) == BatchSystem.Presence.PRESENT ? record.asSeen() : record;
    }

    boolean isOver(JobRecord record) {
        BatchSystem.Presence presence = presence(record);
        if (presence == BatchSystem.Presence.PRESENT) {
            return false;
        } else if (record.seen()) {
            return presence == BatchSystem.Presence.ABSENT;
        } else if (System.currentTimeMillis() - record.sinceMillis() < GRACE.toMillis()) {
            return false;
        }
        // Its file may never have been where we look. Then only the mother superior can tell, by the job's session.
        return record.onMotherSuperior()
                ? new ProcSnapshot()
                        .find(ProcessId.parse(record.run().session()))
                        .isEmpty()
                : presence == BatchSystem.Presence.ABSENT;
    }

    private BatchSystem.Presence presence(JobRecord record) {
        return batchSystem.presence(record.run().job(), record.onMotherSuperior());
    }
}
