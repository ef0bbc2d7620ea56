/**
 * Owns the lease table, on the "conductor" thread, and has other threads carry out its effects. Start with
 * {@code Conductor}.
 */
package org.gpulease.server.core;
