package org.gpulease.api;

import java.time.Duration;
import java.util.Optional;
import java.util.function.IntFunction;
import org.gpulease.lease.ProcessId;

/**
 * What this host's daemon knows of a job's run, for its {@link BatchSystem} to judge by.
 *
 * @param parent the process that ran the starting hook, on the mother superior; init if that is not known
 * @param wasSeen whether {@link BatchSystem#has} has ever been true of it
 * @param age how long ago this host first heard of it
 * @param processAt reads from /proc which process has a pid now
 */
public record LocalRun(
        Job job,
        boolean onMotherSuperior,
        ProcessId parent,
        boolean wasSeen,
        Duration age,
        IntFunction<Optional<ProcessId>> processAt) {
    public boolean parentLives() {
        return processAt.apply(parent.pid()).equals(Optional.of(parent));
    }
}
