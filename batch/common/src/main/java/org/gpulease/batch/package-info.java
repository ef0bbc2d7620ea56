/**
 * What all batch systems need of a host: running their commands, finding their daemons, and writing files for their
 * hooks. Calls block, on the caller's thread. Start with {@code Programs}.
 */
package org.gpulease.batch;
