package org.gpulease.lease;

/** Whose end ends a lease. */
public sealed interface Owner {
    /** Whether leases taken beneath this owner come out of its GPUs. */
    boolean isPool();

    record Job(String jobId) implements Owner {
        @Override
        public boolean isPool() {
            return true;
        }
    }

    /**
     * A shell that called gpu-free, or the command of {@code gpulease run}, which is a pool.
     *
     * @param name the process's name when the lease was taken
     */
    record Program(ProcessId process, int uid, String name, boolean isPool, Trail trail) implements Owner {
        public Program withTrail(Trail next) {
            return new Program(process, uid, name, isPool, next);
        }
    }
}
