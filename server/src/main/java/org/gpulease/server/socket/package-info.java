/**
 * Reads requests from the Unix socket, on the "socket" thread, and from each user's FIFO, on a "door" thread. Start
 * with {@code SocketServer}, then {@code Intake}.
 */
package org.gpulease.server.socket;
