package org.gpulease.lease.job;

/** What the {@link JobTable} wants done. */
public sealed interface JobEffect {
    /** To be answered, whatever happens, with a {@link JobEvent.StepDone} of the same id. */
    record Perform(long id, JobStep step) implements JobEffect {}

    record Finished(long id, JobResult result) implements JobEffect {}
}
