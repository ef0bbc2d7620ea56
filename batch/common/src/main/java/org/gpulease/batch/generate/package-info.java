/**
 * The parts of {@code gpuleased generate}, which prints configuration from the hardware on the main thread. Start with
 * {@code Generator}.
 */
package org.gpulease.batch.generate;
