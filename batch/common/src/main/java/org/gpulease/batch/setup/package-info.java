/**
 * The parts of {@code gpuleased setup}, which lists all of its changes before it makes one, and can take them back. It
 * has one thread. Start with {@code BatchSetup} and {@code SetupPlan}.
 */
package org.gpulease.batch.setup;
