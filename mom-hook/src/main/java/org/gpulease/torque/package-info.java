/**
 * Torque's plug-in, which only hands out the parts in the packages below. Its scripts are in src/main/bash. Start with
 * {@code TorquePlugin}.
 */
package org.gpulease.torque;
