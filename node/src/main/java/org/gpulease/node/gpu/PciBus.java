package org.gpulease.node.gpu;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Tells a node whose driver is broken from one that has no GPU to drive. */
record PciBus(Path devices) {
    static final PciBus SYSTEM = new PciBus(Path.of("/sys/bus/pci/devices"));

    private static final String NVIDIA = "0x10de";

    /** VGA and 3D controllers. NVIDIA also makes bridges, switches and audio devices. */
    private static final String DISPLAY_CLASSES = "0x03";

    boolean hasNvidiaGpu() {
        try (Stream<Path> all = Files.list(devices)) {
            return all.anyMatch(PciBus::isNvidiaGpu);
        } catch (IOException noPciBus) {
            return false;
        }
    }

    private static boolean isNvidiaGpu(Path device) {
        try {
            return Files.readString(device.resolve("vendor")).startsWith(NVIDIA)
                    && Files.readString(device.resolve("class")).startsWith(DISPLAY_CLASSES);
        } catch (IOException removedMeanwhile) {
            return false;
        }
    }
}
