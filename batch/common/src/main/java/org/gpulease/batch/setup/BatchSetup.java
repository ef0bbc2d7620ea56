package org.gpulease.batch.setup;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** One batch system's part in {@code gpuleased setup}. Nothing changes until the plan is carried out. */
public interface BatchSetup {
    /**
     * What this host is to it, as in "a Slurm node". With no role it is not set up.
     *
     * @throws org.gpulease.api.Failure if it is here, but cannot be set up now
     */
    List<String> roles();

    /** Whether its jobs run on this host. Its plan must then have the daemon run, before any hook needs it. */
    boolean runsJobs();

    /** Settings that the services could not work out for themselves, by flag. The admin's win over them. */
    default Map<String, String> foundSettings() {
        return Map.of();
    }

    /**
     * Adds what is still to be done, after the steps of the batch systems before it.
     *
     * @param settingsChanged whether the plan changes the stored settings; see {@link SystemService#planCurrent}
     */
    void plan(SetupPlan plan, boolean settingsChanged) throws IOException;

    /** Adds what takes back any trace of an earlier run, whole or not. It is asked whatever the host's roles. */
    void planUndo(SetupPlan plan) throws IOException;
}
