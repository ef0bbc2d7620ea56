package org.gpulease.torque.maui;

/**
 * What a node tells Maui of its GPUs.
 *
 * @param inService those that are neither failed nor drained
 * @param free those that a job could have now
 */
public record GpuCount(int inService, int free) {
    public static final GpuCount NONE = new GpuCount(0, 0);
}
