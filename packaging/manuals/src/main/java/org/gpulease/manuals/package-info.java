/**
 * Writes man pages, completion and the list of settings from the commands' declarations. It runs once, in the build,
 * and is not shipped. Start with {@code Manuals}.
 */
package org.gpulease.manuals;
