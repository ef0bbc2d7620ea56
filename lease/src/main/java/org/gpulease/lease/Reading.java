package org.gpulease.lease;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a GPU said when it was last asked. */
public sealed interface Reading {
    default Activity activity() {
        return Activity.UNKNOWN;
    }

    /** The reading less its activity, which never decides a grant. */
    default Reading withoutActivity() {
        return this;
    }

    /**
     * The GPU answered.
     *
     * @param processes the pids with a compute context on it
     * @param users the users of those that /proc shows. A user who is seen for the first time is missing until the name has been looked up
     * @param unlistedBytes memory that is in use though no process of any kind is listed, or 0 if the GPU shows as much when idle
     * @param drain why it is set aside from the node's pool
     * @param activity as of the last poll, which may be older than the rest
     */
    record Working(
            ComputeMode mode,
            List<Integer> processes,
            Map<Integer, String> users,
            long unlistedBytes,
            Optional<String> drain,
            Activity activity)
            implements Reading {
        public Working {
            processes = List.copyOf(processes);
            users = Map.copyOf(users);
        }

        public Working(ComputeMode mode, List<Integer> processes) {
            this(mode, processes, Map.of(), 0, Optional.empty(), Activity.UNKNOWN);
        }

        public boolean inUse() {
            return !processes.isEmpty() || unlistedBytes > 0;
        }

        public Working withMode(ComputeMode next) {
            return new Working(next, processes, users, unlistedBytes, drain, activity);
        }

        public Working withDrain(Optional<String> next) {
            return new Working(mode, processes, users, unlistedBytes, next, activity);
        }

        public Working withActivity(Activity next) {
            return new Working(mode, processes, users, unlistedBytes, drain, next);
        }

        @Override
        public Working withoutActivity() {
            return withActivity(Activity.UNKNOWN);
        }
    }

    record Faulty(String reason) implements Reading {}
}
