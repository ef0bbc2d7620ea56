/**
 * What bringing ssh and rsh into fences needs besides the fences: where the hook stands in PAM's files, whether this
 * host runs it, and the question to a connection's source host. {@code jobs.Logins} is the hook's side in the daemon.
 */
package org.gpulease.server.ssh;
