/**
 * The GPU file, and the gpufile and gpu-mpirun programs. Each has one thread. Start with {@code GpuFile}.
 *
 * <p>Both start a JVM for a few microseconds of work, so their time is that of loading classes. Their usual paths use no
 * lambda, stream, regular expression, picocli, JSON parser or child process: each costs about as much as the JVM's own
 * start. Errors and rare paths are free to. StartUpIT checks this.
 */
package org.gpulease.gpufile;
