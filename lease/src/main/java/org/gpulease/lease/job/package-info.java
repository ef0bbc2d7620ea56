/**
 * The protocol that gives a job its GPUs on all of its hosts, or on none. Like the lease rules it is pure: events go
 * into {@link org.gpulease.lease.job.JobTable} and effects come out, with no I/O, threads or clock. The daemon calls it
 * on its "jobs" thread. Start with {@code Reservation}, which is one try as the job's first host (Torque's "mother
 * superior") makes it, then read {@code Participant}, which is what each host does when it is asked.
 */
package org.gpulease.lease.job;
