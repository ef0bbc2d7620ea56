/**
 * Torque's part in the daemon: pbs_mom's prologue and epilogue, and what its spool says of a job. Hooks start on the
 * daemon's workers, and run Torque's commands on the "torque" threads. Start with {@code Torque}, then {@code
 * Prologue}.
 */
package org.gpulease.torque.hooks;
