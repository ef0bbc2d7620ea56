/**
 * The lease rules of one node. Events go into {@code LeaseTable} and effects come out, with no I/O, threads or clock.
 * The daemon calls it on the conductor's thread. Start with {@code LeaseTable}, then {@code Grants}.
 */
package org.gpulease.lease;
