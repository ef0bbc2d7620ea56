package org.gpulease.api;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.Lease;
import org.gpulease.lease.ProcessId;
import org.gpulease.lease.job.Demand;

/** Batch jobs and their GPUs, on all of their hosts. */
public interface Jobs {
    /** On which of its hosts a job is to be fenced. */
    enum Fencing {
        EVERYWHERE,
        NOWHERE,
        /** The host that decides did not answer. */
        UNKNOWN;

        public static Fencing of(boolean fenced) {
            return fenced ? EVERYWHERE : NOWHERE;
        }
    }

    /**
     * A process that the batch system is about to make one of a job's tasks.
     *
     * @param process an ancestor of the hook that asks
     * @param ownCgroups matches the paths of the cgroups that the batch system makes for this job's tasks alone
     * @param constrained whether the batch system denies those the other GPUs itself
     */
    record StartingTask(String jobId, ProcessId process, Pattern ownCgroups, boolean constrained) {}

    /**
     * For the prologue: records a run of the job and reserves its shares on all hosts, or on none. Unless the job
     * is fenced, equal allocated shares get the same indices. When the future completes, modes are set and {@link JobVariables} and $PBS_GPUFILE
     * are written. Repeating the call is harmless, and an earlier run of the same job is ended first.
     *
     * <p>It waits only for leases that are already ending. It fails with {@link ExitCode#NONE_FREE} if a later try may
     * work (GPUs in use or failed, a daemon or driver down), with {@link ExitCode#FAILED} if a host has too few GPUs
     * at all, and with {@link ExitCode#NOT_ALLOWED} unless the caller is an admin or its system vouches for it.
     *
     * @param shares by host; empty for a job that asks for no GPU
     * @param mode empty for the site's setting
     */
    CompletableFuture<Void> start(Job job, Map<String, Demand> shares, Optional<ComputeMode> mode);

    /** Like {@link #start}, for this host alone. */
    CompletableFuture<Void> adopt(Adoption adoption, Optional<ComputeMode> mode);

    /** This host's GPUs as they were last read, once the driver has started or failed to. */
    CompletableFuture<List<GpuStatus>> gpus();

    /** For a hook that learns the job's name only after it has started the job. */
    void rename(String jobId, String name);

    /**
     * For the epilogue: ends the job on all hosts. When this completes, modes are back, capacity is reported, and the
     * job's summary is printed if the site wants one.
     */
    CompletableFuture<Void> end(String jobId);

    /**
     * The job whose fence the caller is in or, outside all fences, whose supervisor it descends from or that its variables
     * name; if that job is here and the caller's.
     */
    Optional<Job> current();

    /** Throws a {@link Failure} unless the caller may lease GPUs that no job of its own was given. */
    void allowLeaseFromNode();

    /** This host's GPUs of the {@link #current} job. */
    CompletableFuture<Optional<Lease>> share();

    /**
     * For gpu-free in a {@link #current} job without GPUs: reserves one for each of its slots on every host, as the
     * prologue would have, but may wait. The spec's count is not used.
     *
     * @return this host's share
     */
    CompletableFuture<Lease> takeShares(Leases.Spec spec);

    /** For the job starter: keeps the caller, and all that it starts, from GPUs that its job does not hold. */
    CompletableFuture<Void> fence();

    /** Like {@link #fence()}, for a hook that the task runs as a child. Both join. */
    CompletableFuture<Void> fence(StartingTask task);

    /**
     * For a hook that runs on each of a job's hosts, before it adopts. All of them get the same answer.
     *
     * @param hosts those where the job has GPUs, in the same order on each
     */
    CompletableFuture<Fencing> agreeOnFencing(String jobId, List<String> hosts, String own);

    /** Lets the caller's fence, if it is in one of ours, open a lease from the node for as long as that lasts. */
    CompletableFuture<Lease> widenFence(Lease lease);

    /** How the caller knows this host's GPUs. */
    Numbering numbering();

    /**
     * Puts the caller in the fence of a job of its own that is on this host, unless it is in another job.
     *
     * @return the variables that name the job and its files
     */
    CompletableFuture<Map<String, String>> enter(String jobId);

    /** Gives back, on every host, what {@link #takeShares} took. */
    CompletableFuture<Void> releaseShares();

    /** Changes the mode of the {@link #current} job's GPUs on every host, and fails if they did not follow. */
    CompletableFuture<Void> changeMode(ComputeMode mode);
}
