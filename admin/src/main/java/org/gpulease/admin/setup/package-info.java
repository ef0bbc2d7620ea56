/**
 * {@code gpuleased setup}: collects each batch system's changes, then shows or makes them, on the main thread. See
 * {@code Setup}.
 */
package org.gpulease.admin.setup;
