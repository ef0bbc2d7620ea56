/**
 * Records the GPU time that is leased and used. It writes on the "history" thread, and reads on the "usage" threads.
 * Start with {@code UsageHistory}, then {@code Meter}.
 */
package org.gpulease.monitoring.history;
