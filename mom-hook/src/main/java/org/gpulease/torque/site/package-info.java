/**
 * Reads how Torque is installed and configured here, for the hooks, set-up and doctor alike. Calls block, on the
 * caller's thread. Start with {@code TorqueHost}.
 */
package org.gpulease.torque.site;
