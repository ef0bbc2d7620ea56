package org.gpulease.api;

import java.util.Map;

/** What the relay does last. */
public sealed interface Outcome {
    Outcome SUCCESS = new Exit(0);

    record Exit(int status) implements Outcome {}

    /**
     * The relay sets CUDA_VISIBLE_DEVICES, in PCI order, and becomes the command in its own arguments.
     *
     * @param sentWords how many of the last arguments that it sent belong to that command
     * @param uuids the same GPUs, for NVIDIA_VISIBLE_DEVICES
     */
    record Exec(int sentWords, String visibleDevices, String uuids) implements Outcome {}

    /** The relay takes these variables and their job's, and becomes a shell or the command that it kept back. */
    record Enter(Map<String, String> variables) implements Outcome {}

    /** The relay prints the output, sleeps, and makes the same call again. */
    record Again(int seconds) implements Outcome {}
}
