/**
 * The gpuleased program. On the main thread, it runs a subcommand or puts the daemon together. Start with
 * {@code Gpuleased}, then {@code Daemon}.
 */
package org.gpulease.admin;
