/**
 * Slurm's part in the daemon: the Prolog and Epilog, and draining the node while a GPU is out. Hooks start on the
 * daemon's workers, and run Slurm's commands on the "slurm" threads. Start with {@code Slurm}, then {@code Prolog}.
 */
package org.gpulease.slurm.hooks;
