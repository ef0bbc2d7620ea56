/**
 * gpu-free and gpulease, a class for each command. They run inside the daemon, starting on a worker thread, and see
 * only their caller's {@code Session}. Start with {@code Commands}.
 */
package org.gpulease.commands;
