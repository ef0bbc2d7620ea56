/** Questions to the usage history, and its answers. These are values, for any thread. Start with {@code History}. */
package org.gpulease.api.usage;
