package org.gpulease.batch.doctor;

import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** One batch system's part in {@code gpuleased doctor}. Its constructor, and all that a check calls, may block. */
public interface BatchChecks {
    /**
     * Its checks of this host, and what the checks of MUNGE and the peers need of it.
     *
     * @param members the hosts that --cluster asks; none if the batch system does not answer
     * @param needsPeers whether jobs here fail without MUNGE and the peer port
     */
    record Report(List<Check> checks, Supplier<List<Member>> members, BooleanSupplier needsPeers) {}

    /** Whether this host has any role in it. This must not block. */
    default boolean isHere() {
        return !roles().isEmpty();
    }

    /** Whether its jobs run on this host. This must not block. */
    boolean runsJobs();

    /**
     * What this host is to it, as in "a Slurm node".
     *
     * @throws org.gpulease.api.Failure if a role that it should have cannot be checked
     */
    List<String> roles();

    /** Whether its jobs here go through our hooks. */
    boolean isSetUp();

    /** Is called once, for root alone, and must not block. */
    Report begin(DoctorRun shared);
}
