/**
 * Ends a lease when its processes have gone or its time is up, and watches waiters and intruders. Most of it runs on
 * the "owners" thread. Start with {@code Owners}.
 */
package org.gpulease.server.owners;
