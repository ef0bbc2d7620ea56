package org.gpulease.api;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.ProcessId;

/** All that the daemon needs from one batch system. A node may have several, or none. */
public interface BatchSystem {
    /** Whether the batch system has the job on this host. */
    enum Presence {
        PRESENT,
        ABSENT,
        /** Its files are not where we look. */
        UNKNOWN
    }

    /** What the process that runs the starting hook is to the job. */
    enum Parent {
        /** It leads the session that the job's processes are in. */
        SESSION_LEADER,
        /** It serves this job alone: what descends from it is in the job, and the job ends when it does. */
        SUPERVISOR,
        /** It serves all of the node's jobs. Each of a job's hosts then runs the hooks, and acts for itself. */
        SHARED
    }

    /** As in {@link Job#system} and in messages. It is stored, so it must never change. */
    String name();

    /** Its hooks, by the program name that their scripts give the relay. */
    Map<String, Program> hooks();

    Parent parent();

    /** For a {@link Parent#SHARED} one: whether all that descends from the process is this job's. May block. */
    default boolean supervises(Job job, ProcessId process) {
        return false;
    }

    /**
     * For one that {@link #ownsGpus}: all of its jobs that have GPUs here now, or empty if it
     * will not say. It is asked as the daemon starts, and again after a {@link Failure}. Blocks.
     */
    default Optional<List<Adoption>> running(List<Gpu> installed) {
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

    /** Asked every few seconds, on a thread that all jobs share, and not of a {@link Parent#SUPERVISOR}'s jobs. */
    default Presence presence(Job job, boolean onMotherSuperior) {
        return Presence.UNKNOWN;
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
