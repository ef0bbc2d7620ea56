package org.gpulease.server.jobs;

import java.util.List;
import java.util.Optional;
import org.gpulease.api.BatchSystem;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;

/** The batch systems that this daemon serves. */
record BatchSystems(List<BatchSystem> all) {
    BatchSystems {
        all = List.copyOf(all);
    }

    /** Empty for a job that a later release stored or sent. */
    Optional<BatchSystem> find(JobRun run) {
        return all.stream().filter(system -> system.name().equals(run.system())).findFirst();
    }

    BatchSystem of(JobRun run) {
        return find(run)
                .orElseThrow(() -> new Failure(
                        ExitCode.FAILED,
                        "job %s belongs to %s, which this gpuleased does not know; upgrade it"
                                .formatted(run.id(), run.system())));
    }

    boolean hasParent(JobRun run, BatchSystem.Parent parent) {
        return find(run).filter(system -> system.parent() == parent).isPresent();
    }
}
