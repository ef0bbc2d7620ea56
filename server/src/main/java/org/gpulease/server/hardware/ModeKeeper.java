package org.gpulease.server.hardware;

import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.gpulease.lease.ComputeMode;
import org.gpulease.node.gpu.Device;
import org.gpulease.node.gpu.DriverException;
import org.gpulease.server.store.ModeStore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one GPU in the mode that its leases want, and stores its own mode before changing it. For the GPU's lane. */
public final class ModeKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(ModeKeeper.class);
    private static final AtomicBoolean TOLD_OF_NO_RIGHT = new AtomicBoolean();

    private final Device device;
    private final ModeStore store;
    private Optional<ComputeMode> saved;

    public ModeKeeper(Device device, ModeStore store) {
        this.device = device;
        this.store = store;
        this.saved = store.load(device.gpu());
    }

    /**
     * Sets the mode if it is not as wanted, as after the driver has reset it, and gives the mode that results.
     *
     * @param wanted empty for the GPU's own
     */
    public ComputeMode keep(Optional<ComputeMode> wanted) throws DriverException, IOException {
        ComputeMode actual = device.computeMode();
        if (wanted.isPresent() && saved.isEmpty()) {
            store.save(device.gpu(), actual);
            saved = Optional.of(actual);
        }
        ComputeMode goal = wanted.or(() -> saved).orElse(actual);
        if (goal != actual) {
            if (device.setComputeMode(goal)) {
                actual = device.computeMode();
            } else if (!TOLD_OF_NO_RIGHT.getAndSet(true)) {
                LOG.warn("cannot set compute modes, which needs root and a GPU without MIG; leasing goes on without");
            }
        }
        if (wanted.isEmpty() && saved.isPresent()) {
            store.delete(device.gpu());
            saved = Optional.empty();
        }
        return actual;
    }
}
