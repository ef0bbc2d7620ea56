package org.gpulease.lease.job;

import static java.util.Objects.requireNonNull;

import java.util.List;

/**
 * What this host knows of a job. It is stored in this form.
 *
 * @param host this host's name in the job
 * @param stamp of the latest reservation, to tell messages that were overtaken
 * @param sharers the hosts that the reservation covers
 * @param requested whether the GPUs came from the job's request, rather than from gpu-free
 * @param seen whether the batch system has been seen to have the job here
 * @param sinceMillis when this host first heard of the run
 * @param fenced whether its processes here are to be in a fence, where its GPUs are numbered from 0
 */
public record JobRecord(
        int version,
        JobRun run,
        String host,
        Stage stage,
        long stamp,
        List<String> sharers,
        boolean requested,
        boolean seen,
        long sinceMillis,
        boolean fenced) {
    static final int VERSION = 1;

    public enum Stage {
        NO_GPUS,
        RESERVED,
        CONFIRMED
    }

    public JobRecord {
        Order.requireVersion(version, VERSION);
        requireNonNull(run);
        requireNonNull(host);
        requireNonNull(stage);
        sharers = List.copyOf(sharers);
    }

    static JobRecord of(JobRun run, String host, long nowMillis, boolean fenced) {
        return new JobRecord(VERSION, run, host, Stage.NO_GPUS, 0, List.of(), false, false, nowMillis, fenced);
    }

    /** For a job that has its GPUs here, though no hook has said so. */
    public static JobRecord ofRunning(JobRun run, boolean seen, long nowMillis) {
        String host = run.motherSuperior();
        return new JobRecord(VERSION, run, host, Stage.CONFIRMED, 0, List.of(host), true, seen, nowMillis, false);
    }

    public boolean onMotherSuperior() {
        return host.equals(run.motherSuperior());
    }

    JobRecord at(Stage next) {
        return new JobRecord(version, run, host, next, stamp, sharers, requested, seen, sinceMillis, fenced);
    }

    JobRecord reserved(Order order) {
        Terms terms = order.terms();
        return new JobRecord(
                version,
                run,
                host,
                Stage.RESERVED,
                order.stamp(),
                terms.sharers(),
                terms.starting(),
                seen,
                sinceMillis,
                terms.fromZero());
    }

    public JobRecord asSeen() {
        return new JobRecord(version, run, host, stage, stamp, sharers, requested, true, sinceMillis, fenced);
    }
}
