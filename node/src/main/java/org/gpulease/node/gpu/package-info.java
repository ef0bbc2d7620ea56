/**
 * The NVIDIA driver, through NVML, and a simulator of it. Any call may block for ever, so the daemon gives each GPU a
 * thread. Start with {@code Driver} and {@code Device}.
 */
package org.gpulease.node.gpu;
