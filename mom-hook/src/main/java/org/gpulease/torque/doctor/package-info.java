/**
 * Torque's part in {@code gpuleased doctor}, which gives each check a thread. Start with {@code TorqueChecks}.
 */
package org.gpulease.torque.doctor;
