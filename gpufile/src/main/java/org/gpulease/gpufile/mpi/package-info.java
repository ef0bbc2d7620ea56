/**
 * The Java half of gpu-mpirun: on one thread, it works out the launcher's command line, which bin/gpu-mpirun then
 * runs. Start with {@code LaunchPlanner}.
 */
package org.gpulease.gpufile.mpi;
