package org.gpulease.lease;

import java.util.List;

/** The job or process that a lease belongs to, and ends with. */
public sealed interface Owner {
    /** Whether leases taken beneath this owner come out of its GPUs. */
    boolean isPool();

    /** Whether none of these processes is another than the owner itself, which may keep a context between leases. */
    default boolean isAloneAmong(List<Integer> pids) {
        return pids.stream()
                .allMatch(pid ->
                        this instanceof Program program && program.process().pid() == pid);
    }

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
     * The process that read gpu-free's value, or the command of {@code gpulease run}, which is a pool.
     *
     * @param name the process's name when the lease was taken
     * @param keptBy for people: the processes that keep the lease from ending or from being reused, or ""
     * @param lingers whether those are only a guess
     */
    record Program(
            ProcessId process, int uid, String name, boolean isPool, Custody custody, String keptBy, boolean lingers)
            implements Owner {
        public Program(ProcessId process, int uid, String name, boolean isPool, Custody custody) {
            this(process, uid, name, isPool, custody, "", false);
        }

        public Program withCustody(Custody next) {
            return new Program(process, uid, name, isPool, next, keptBy, lingers);
        }

        public Program withKeptBy(String next, boolean onGuess) {
            return new Program(process, uid, name, isPool, custody, next, onGuess);
        }
    }
}
