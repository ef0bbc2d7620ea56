package org.gpulease.gate;

import java.util.List;
import java.util.Map;

/** The gate's dealings with Maui, which knows a job by its id up to the first dot. Calls throw {@link Failure}. */
interface Maui {
    /** Why Maui has put a job aside. */
    enum Setback {
        DEFERRED,
        /** Deferred so often that Maui has added a batch hold, which never expires. */
        DEFERRED_TOO_OFTEN
    }

    /** The jobs that Maui itself has put aside. Those that a person has held are left out. */
    Map<String, Setback> setbacks();

    void liftDeferrals(List<String> names);

    void liftBatchHolds(List<String> names);

    static String name(String jobId) {
        int dot = jobId.indexOf('.');
        return dot < 0 ? jobId : jobId.substring(0, dot);
    }
}
