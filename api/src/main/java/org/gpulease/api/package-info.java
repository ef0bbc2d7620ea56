/**
 * All that a command or hook may ask of the daemon, and the values and helpers that they share with it. Calls come on
 * the daemon's workers, and answer with futures. Start with {@code Session}.
 */
package org.gpulease.api;
