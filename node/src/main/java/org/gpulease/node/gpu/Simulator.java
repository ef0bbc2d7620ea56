package org.gpulease.node.gpu;

import java.nio.file.Path;
import java.util.List;
import org.gpulease.lease.Gpu;

/** Stands for the driver on a machine without GPUs. {@link Profiles} says what it has, {@link SimulatedDevice} how. */
public final class Simulator implements Driver {
    private final List<Gpu> gpus;
    private final Path stateDir;

    private Simulator(List<Gpu> gpus, Path stateDir) {
        this.gpus = gpus;
        this.stateDir = stateDir;
    }

    /**
     * Reads a profile.
     *
     * @param profile a built-in profile's name, or the path of a JSON file
     * @param stateDir gets a directory gpuN for each GPU that is opened
     */
    public static Simulator load(String profile, Path stateDir) throws DriverException {
        return new Simulator(Profiles.load(profile), stateDir);
    }

    @Override
    public int count() {
        return gpus.size();
    }

    @Override
    public Device open(int index) throws DriverException {
        return new SimulatedDevice(gpus.get(index), stateDir.resolve("gpu" + index));
    }

    @Override
    public void shutDown() {}
}
