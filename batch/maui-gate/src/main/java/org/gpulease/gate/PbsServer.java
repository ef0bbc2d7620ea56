package org.gpulease.gate;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The gate's dealings with pbs_server. Questions throw {@link Failure} if it does not answer. */
interface PbsServer {
    /**
     * The server's own attributes, which cost the same in any queue.
     *
     * @param queueMark changes when a job is submitted or changes state
     * @param wakesScheduler whether its {@code scheduling} is on
     * @param trustsUs whether this user is among its operators or managers
     */
    record Summary(String queueMark, boolean wakesScheduler, boolean trustsUs) {
        Optional<String> fault() {
            if (!trustsUs) {
                return Optional.of("other users' GPU jobs wait, since this user is no Torque operator; add it with"
                        + " qmgr -c 'set server operators += USER@HOST'");
            }
            return wakesScheduler
                    ? Optional.empty()
                    : Optional.of("GPU jobs wait for Maui's next poll, since the server's scheduling is off; turn it"
                            + " on with qmgr -c 'set server scheduling = true'");
        }
    }

    Summary summary();

    /** The jobs that wait in execution queues. */
    Set<String> waitingIds();

    List<QueuedJob> waitingJobs();

    /** Those of the named jobs that still wait and could be read. */
    List<QueuedJob> waitingJobs(Collection<String> ids);

    ClusterNodes cluster();

    /** Makes the change to all these jobs, and returns the complaint if any was refused. */
    Optional<String> apply(JobChange change, List<String> ids);

    void wakeScheduler();
}
