/** Serves the web page and Prometheus metrics, with an "http" thread for each client. Start with {@code Routes}. */
package org.gpulease.monitoring.web;
