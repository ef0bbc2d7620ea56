/**
 * HTCondor's part in the daemon: the prepare and exit hooks, on the daemon's workers, and taking GPUs offline, on the
 * "htcondor" thread. Start with {@code HtCondor}, then {@code PrepareJob}.
 */
package org.gpulease.htcondor.hooks;
