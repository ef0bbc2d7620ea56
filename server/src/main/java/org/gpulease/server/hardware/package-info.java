/**
 * Reads each GPU's processes and health, and sets its compute mode. Each GPU has a thread, called its lane, so one that
 * hangs holds up no other. Start with {@code Hardware}, then {@code Lane}.
 */
package org.gpulease.server.hardware;
