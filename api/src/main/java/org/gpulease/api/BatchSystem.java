package org.gpulease.api;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** What the daemon needs from the batch system on its node. Calls may block. */
public interface BatchSystem {
    /** Whether the batch system has the job on this host. */
    enum Presence {
        PRESENT,
        ABSENT,
        /** Its files are not where we look. */
        UNKNOWN
    }

    Presence presence(Job job, boolean onMotherSuperior);

    /** Writes the job's $PBS_GPUFILE from each host's indices, or deletes it if there are none. */
    void publish(Job job, Map<String, List<Integer>> indicesByHost) throws IOException;

    /** Tells the scheduler how many GPUs are in service here, and how many a job could have now. */
    void reportCapacity(int inService, int free);
}
