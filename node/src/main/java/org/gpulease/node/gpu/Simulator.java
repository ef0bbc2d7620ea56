package org.gpulease.node.gpu;

import java.nio.file.Path;
import java.util.List;
import org.gpulease.lease.Topology;

/** Stands for the driver on a machine without GPUs. {@link Profiles} says what it has, {@link SimulatedDevice} how. */
public final class Simulator implements Driver {
    private final Profile node;
    private final Path stateDir;

    private Simulator(Profile node, Path stateDir) {
        this.node = node;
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
        return node.gpus().size();
    }

    @Override
    public Device open(int index) throws DriverException {
        return new SimulatedDevice(node.gpus().get(index), node.instances().getOrDefault(index, List.of()), stateDir);
    }

    @Override
    public Topology topology(List<Device> devices) {
        return node.topology();
    }

    @Override
    public void shutDown() {}

    @Override
    public void unload() {}
}
