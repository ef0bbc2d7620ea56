/**
 * Slurm's part in {@code gpuleased setup} and {@code gpuleased generate}, which have one thread. Start with {@code
 * SlurmSetup}.
 */
package org.gpulease.slurm.setup;
