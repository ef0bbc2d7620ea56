package org.gpulease.server.jobs;

import java.time.Duration;
import org.gpulease.api.BatchSystem;
import org.gpulease.node.proc.ProcSnapshot;

/** Judges whether a job is over though no epilogue has said so. It looks at files, so it may block. */
final class Liveness {
    /** A sister's MOM writes the job's file only after its own prologues. */
    private static final Duration GRACE = Duration.ofSeconds(60);

    private final BatchSystems systems;

    Liveness(BatchSystems systems) {
        this.systems = systems;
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
        } else if (systems.hasParent(record.run(), BatchSystem.Parent.SUPERVISOR)) {
            return true;
        } else if (System.currentTimeMillis() - record.sinceMillis() < GRACE.toMillis()) {
            return false;
        }
        // Its file may never have been where we look. Then only the mother superior can tell, by the job's session.
        return record.onMotherSuperior()
                ? systems.hasParent(record.run(), BatchSystem.Parent.SESSION_LEADER) && !parentLives(record)
                : presence == BatchSystem.Presence.ABSENT;
    }

    private BatchSystem.Presence presence(JobRecord record) {
        if (systems.hasParent(record.run(), BatchSystem.Parent.SUPERVISOR)) {
            return parentLives(record) ? BatchSystem.Presence.PRESENT : BatchSystem.Presence.ABSENT;
        }
        return systems.find(record.run())
                .map(system -> system.presence(record.run().job(), record.onMotherSuperior()))
                .orElse(BatchSystem.Presence.UNKNOWN);
    }

    private static boolean parentLives(JobRecord record) {
        return new ProcSnapshot().find(record.run().parent()).isPresent();
    }
}
