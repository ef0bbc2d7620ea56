/**
 * Identifies the caller of a request, runs its command, and serves what that asks of the node. It starts on the worker
 * threads. Start with {@code Dispatcher}, then {@code CallerLeases}.
 */
package org.gpulease.server.session;
