/**
 * Batch jobs in the daemon. The rules are in {@code org.gpulease.lease.job}; this package checks who asks, and does the
 * I/O that those rules call for. It runs on the "jobs" thread, which may block on files and on the batch system. Start
 * with {@code CallerJobs} for a request's way in, {@code JobRunner} for the loop around the rules, and {@code LocalHost}
 * for what each step does. All that depends on the kind of batch system is in {@code BatchSystems}.
 */
package org.gpulease.server.jobs;
