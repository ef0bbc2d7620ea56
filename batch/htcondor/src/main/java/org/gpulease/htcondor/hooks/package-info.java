/**
 * HTCondor's part in the daemon: the prepare and exit hooks, and taking GPUs offline. Hooks start on the daemon's
 * workers; the rest runs on the "htcondor" threads. Start with {@code HtCondor}, then {@code PrepareJob}.
 */
package org.gpulease.htcondor.hooks;
