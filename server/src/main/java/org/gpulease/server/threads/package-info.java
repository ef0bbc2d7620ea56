/**
 * Makes all of the daemon's threads and timers, and bounds what its log and its callers may hold in memory. Start with
 * {@code Threads}.
 */
package org.gpulease.server.threads;
