/**
 * Reads processes from /proc, and waits for their exit. Calls block, on the caller's thread. Start with
 * {@code Processes}.
 */
package org.gpulease.node.proc;
