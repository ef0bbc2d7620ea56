package org.gpulease.torque.maui;

/**
 * What a node tells Maui of its GPUs.
 *
 * @param inService those that are neither failed nor drained
 * @param free those that a job could have now
 */
public record Capacity(int inService, int free) {
    public static final Capacity NONE = new Capacity(0, 0);
}
