package org.gpulease.api;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.ProcessId;

/** All that the daemon needs from one batch system. A node may have several, or none. */
public interface BatchSystem {

    /** As in {@link Job#system} and in messages. It is stored, so it must never change. */
    String name();

    /** Its hooks, by the program name that their scripts give the relay. */
    Map<String, RelayedProgram> hooks();

    /** Whether each of a job's hosts runs the hooks and acts for itself, rather than the first for all. */
    default boolean runsHooksOnEachHost() {
        return false;
    }

    /** Whether the parent of a job's hooks serves that job alone, so that a caller beneath it is in the job. */
    default boolean hasSupervisors() {
        return false;
    }

    /** Whether the job has ended though no hook has said so. Asked every few seconds, on a thread that all jobs share. */
    boolean isOver(LocalRun run);

    /** Whether it is certain to have the job here now. */
    default boolean has(LocalRun run) {
        return !isOver(run);
    }

    /** Whether the process, which is in that session, is the job's, and so all that descends from it. May block. */
    boolean owns(LocalRun run, ProcessId process, int session);

    /**
     * What the job would be if it were this system's, for one that is known only by its lease or as an {@link EarlierJob}.
     * Empty for a system that can list its {@link #running} jobs instead.
     */
    default Optional<Job> presume(String jobId, String user, String host, Optional<Path> jobFile) {
        return Optional.empty();
    }

    /**
     * For one that {@link #ownsGpus}: all of its jobs that have GPUs here now, or empty if it
     * will not say. It is asked as the daemon starts, and again after a {@link Failure}. Blocks.
     */
    default Optional<List<Adoption>> running(List<GpuStatus> gpus) {
        return Optional.empty();
    }

    /** The job that the caller's variables name. The daemon checks that it is here and is the caller's. */
    Optional<String> jobNamedBy(Caller caller);

    /**
     * Whether a caller who is no admin runs a true hook. It may then start a job of its own user, and end one that a
     * hook with the same parent started. May block.
     */
    default boolean vouchesFor(Caller caller) {
        return false;
    }

    /**
     * Starts the user's job here, if it is one of this system's whose hooks are yet to run on this host. For a login that
     * has come from it; the session is root's.
     */
    default CompletableFuture<?> startEarly(Session session, String jobId, String user) {
        return CompletableFuture.completedFuture(false);
    }

    /** For {@code gpulease enter}: those of a task's variables that name its job and the job's files on this host. */
    default Map<String, String> variablesOf(Job job, boolean onMotherSuperior) {
        return Map.of();
    }

    /** Writes the job's $PBS_GPUFILE from each host's indices, or deletes it if there are none. */
    void publish(Job job, Map<String, List<Integer>> indicesByHost) throws IOException;

    /**
     * Whether it hands out this node's GPUs by its own books. Only its jobs may then have them, unless the site lends
     * them. Asked for each request from the node's pool, so it must be quick.
     */
    default boolean ownsGpus() {
        return false;
    }

    /** A remedy, as in "ask qsub for gpus=". */
    String howToAskForGpus();

    /** Hears how many GPUs are in service here, and how many a job could have now. An ending job waits for this. If this or the next method throws a {@link Failure}, both are called again. */
    default void reportCapacity(int inService, int free) {}

    /**
     * Hears which GPUs its jobs cannot have, in index order: once the driver has started, and on each change. All
     * systems' reports share a thread, so slow work belongs on another.
     */
    default void reportWithheld(List<Withheld> gpus) {}

    /** The cluster's hosts, or none if this system is not installed here. Blocks, and may throw a {@link Failure}. */
    default List<String> hosts() {
        return List.of();
    }
}
