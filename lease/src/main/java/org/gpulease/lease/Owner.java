package org.gpulease.lease;

/** Whose end ends a lease. */
public sealed interface Owner {
    /** Whether leases taken beneath this owner come out of its GPUs. */
    boolean isPool();

    /**
     * A batch job.
     *
     * @param name what its user called it, or ""
     */
    record Job(String jobId, String name) implements Owner {
        private static final String PREFIX = "job-";

        public Job(String jobId) {
            this(jobId, "");
        }

        /** A job has at most one lease on a node. */
        public String leaseId() {
            return PREFIX + jobId;
        }

        public static boolean isLeaseId(String id) {
            return id.startsWith(PREFIX);
        }

        @Override
        public boolean isPool() {
            return true;
        }
    }

    /**
     * A shell that called gpu-free, or the command of {@code gpulease run}, which is a pool.
     *
     * @param name the process's name when the lease was taken
     * @param keptBy for people: the processes that keep the lease from ending or from being reused, or ""
     */
    record Program(ProcessId process, int uid, String name, boolean isPool, Trail trail, String keptBy)
            implements Owner {
        public Program(ProcessId process, int uid, String name, boolean isPool, Trail trail) {
            this(process, uid, name, isPool, trail, "");
        }

        public Program withTrail(Trail next) {
            return new Program(process, uid, name, isPool, next, keptBy);
        }

        public Program withKeptBy(String next) {
            return new Program(process, uid, name, isPool, trail, next);
        }
    }
}
