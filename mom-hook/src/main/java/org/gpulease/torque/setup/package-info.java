/**
 * Torque's part in {@code gpuleased setup} and {@code gpuleased generate}, which have one thread. Start with {@code
 * TorqueSetup}.
 */
package org.gpulease.torque.setup;
