/**
 * The settings, their file, and the reading of command lines. It runs on the caller's thread. Start with
 * {@code Settings}.
 */
package org.gpulease.api.config;
