/**
 * Who holds a process's lease. {@code gpu-free} only prints a number, and nobody says when they have done with it, so
 * this is worked out from /proc and from the processes on the GPU. In doubt, a lease is held.
 *
 * <p>Everything here is a function of a snapshot, with no thread or clock of its own. Start at {@link
 * org.gpulease.node.holders.Review}; {@code Search} has the rule itself.
 */
package org.gpulease.node.holders;
