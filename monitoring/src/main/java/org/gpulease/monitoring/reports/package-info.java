/**
 * Reports on this node and, by asking the other daemons, on the cluster. Most of it runs on the "views" thread. Start
 * with {@code Views}.
 */
package org.gpulease.monitoring.reports;
