/**
 * The parts of {@code gpuleased doctor}. Each check runs on a thread of its own, under a deadline, and changes
 * nothing. Start with {@code BatchChecks}.
 */
package org.gpulease.batch.doctor;
