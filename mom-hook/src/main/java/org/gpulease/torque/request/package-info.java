/**
 * Reads the GPUs that a job asks qsub for. The prologue and the gate share it, so they agree. It has no I/O and no
 * threads. Start with {@code GpuRequest}.
 */
package org.gpulease.torque.request;
