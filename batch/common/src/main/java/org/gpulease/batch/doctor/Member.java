package org.gpulease.batch.doctor;

/**
 * A host of the cluster, as a batch system knows it.
 *
 * @param batchSystem that system's name
 * @param isUp whether it may get jobs
 */
public record Member(String batchSystem, String name, boolean isUp, boolean hasGpus) {}
