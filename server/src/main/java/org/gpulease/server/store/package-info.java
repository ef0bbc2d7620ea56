/**
 * The daemon's files: leases, saved compute modes and GPUs' health. Calls block; leases are written on the "store"
 * thread. Start with {@code RunDir}, then {@code LeaseStore}.
 */
package org.gpulease.server.store;
