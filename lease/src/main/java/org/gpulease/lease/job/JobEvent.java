package org.gpulease.lease.job;

import java.util.List;

/** Something that happened, for {@link JobTable#apply}. */
public sealed interface JobEvent {
    /** The stored records, before any other event. */
    record Recovered(List<JobRecord> records) implements JobEvent {}

    /** Each gets one {@link JobEffect.Finished} with the same id. */
    record Requested(long id, JobRequest request) implements JobEvent {}

    /** A step has ended, well or badly. */
    record StepDone(long id, Answer answer) implements JobEvent {}
}
