/**
 * Makes Maui count GPUs as disk space. A node reports its count on the daemon's "capacity" thread; the rest serves the
 * gate, set-up and doctor. Start with {@code DiskStandIn}.
 */
package org.gpulease.torque.maui;
