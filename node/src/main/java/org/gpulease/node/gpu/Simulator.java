package org.gpulease.node.gpu;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.gpulease.lease.Topology;
import org.gpulease.node.gpu.Profiles.Profile;

/** Stands for the driver on a machine without GPUs. {@link Profiles} says what it has, {@link SimulatedDevice} how. */
public final class Simulator implements Driver {
    private final Profile node;
    private final Path stateDir;
    private final boolean makesFiles;

    private Simulator(Profile node, Path stateDir, boolean makesFiles) {
        this.makesFiles = makesFiles;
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
        return new Simulator(Profiles.load(profile), stateDir, true);
    }

    /** The same GPUs, but opening them makes no directories. */
    public Simulator makingNoFiles() {
        return new Simulator(node, stateDir, false);
    }

    @Override
    public int count() {
        return node.gpus().size();
    }

    @Override
    public Device open(int index) throws DriverException {
        return new SimulatedDevice(
                node.gpus().get(index), node.instances().getOrDefault(index, List.of()), stateDir, makesFiles);
    }

    @Override
    public Topology topology(List<Device> devices) {
        return node.topology();
    }

    @Override
    public Optional<String> cudaVersion() {
        return Optional.of("12.4");
    }

    @Override
    public boolean isLibraryReplaced() {
        return false;
    }

    @Override
    public void shutDown() {}

    @Override
    public void unload() {}
}
