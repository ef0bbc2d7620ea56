/** Lays reports out as tables for a terminal. It has no I/O and no threads. Start with {@code NodeView}. */
package org.gpulease.commands.view;
