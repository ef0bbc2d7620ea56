/**
 * The one interface that a batch system implements. It runs nothing itself: read {@code BatchPlugin} first, and then
 * the four parts that it hands out.
 */
package org.gpulease.batch.plugin;
