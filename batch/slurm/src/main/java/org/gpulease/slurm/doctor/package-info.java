/**
 * Slurm's part in {@code gpuleased doctor}, which gives each check a thread. Start with {@code SlurmChecks}.
 */
package org.gpulease.slurm.doctor;
