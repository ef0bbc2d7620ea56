/**
 * Names the batch systems; nothing else outside their modules does. It runs on no thread of its own. See {@code
 * BatchPlugins}.
 */
package org.gpulease.admin.plugins;
