/**
 * Keeps a cgroup's processes from opening other GPUs' device files. Calls block, on the daemon's "jobs" thread. Start
 * with {@code DeviceFence}.
 */
package org.gpulease.node.fence;
