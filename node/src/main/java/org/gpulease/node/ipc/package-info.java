/**
 * Reaches a user's process through its socket, pipes or stderr, and asks the kernel whose they are. Calls may block, on
 * the caller's thread. Start with {@code Credentials}, then {@code Door}.
 */
package org.gpulease.node.ipc;
