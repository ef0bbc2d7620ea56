/**
 * Messages between daemons, over TCP and under MUNGE, so that each side knows that the other is root on a host of this
 * cluster. The listening port has one thread, and each exchange gets a worker from the executor that the daemon
 * supplies. Start with {@link org.gpulease.peer.Message}, which lists all that can be asked; {@code Wire} has the format.
 */
package org.gpulease.peer;
