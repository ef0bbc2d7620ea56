package org.gpulease.node.gpu;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.gpulease.lease.Topology;
import org.jspecify.annotations.Nullable;

/** The real NVIDIA driver. Nothing is loaded before the first {@link #count}. */
public final class NvmlDriver implements Driver {
    private final PciBus bus;
    private volatile @Nullable Nvml started;

    public NvmlDriver() {
        this(PciBus.SYSTEM);
    }

    NvmlDriver(PciBus bus) {
        this.bus = bus;
    }

    @Override
    public synchronized int count() throws DriverException {
        if (started == null) {
            started = start();
        }
        Nvml nvml = started;
        int[] count = {0};
        if (nvml != null) {
            ReturnCode.require(nvml.call("nvmlDeviceGetCount_v2", count), "count the GPUs");
        }
        return count[0];
    }

    /** Gives null on a node that has no GPU. */
    private @Nullable Nvml start() throws DriverException {
        Nvml nvml;
        try {
            nvml = new Nvml();
        } catch (UnsatisfiedLinkError missing) {
            if (!expectsGpus()) {
                return null;
            }
            throw new DriverException(
                    "cannot start the NVIDIA driver: %s is missing or cannot be loaded; install the driver with its libraries, and run ldconfig"
                            .formatted(Nvml.FILE));
        }
        int code = nvml.call("nvmlInit_v2");
        if (code == ReturnCode.SUCCESS) {
            return nvml;
        }
        // The next try then gets the library that the admin has installed meanwhile.
        nvml.unload();
        if ((code == ReturnCode.DRIVER_NOT_LOADED || code == ReturnCode.GPU_NOT_FOUND) && !expectsGpus()) {
            return null;
        }
        throw ReturnCode.failure(code, "start the NVIDIA driver");
    }

    /**
     * An installed library proves nothing, since CPU nodes often boot the GPU nodes' image. One that this very process
     * was pointed to is meant to work.
     */
    private boolean expectsGpus() {
        return bus.hasNvidiaGpu()
                || Stream.of(System.getenv().getOrDefault("LD_LIBRARY_PATH", "").split(":"))
                        .anyMatch(dir -> !dir.isEmpty() && new File(dir, Nvml.FILE).exists());
    }

    @Override
    public Device open(int index) throws DriverException {
        Nvml nvml = started;
        if (nvml == null) {
            throw new DriverException("cannot open GPU " + index + ": the driver is not started; restart gpuleased");
        }
        var handle = new PointerByReference();
        ReturnCode.require(nvml.call("nvmlDeviceGetHandleByIndex_v2", index, handle), "open GPU " + index);
        return new NvmlDevice(nvml, index, handle.getValue(), Optional.empty());
    }

    @Override
    public Topology topology(List<Device> devices) {
        Map<Integer, Pointer> handles = new TreeMap<>();
        devices.forEach(device -> ((NvmlDevice) device)
                .cardHandle()
                .ifPresent(handle -> handles.put(device.gpu().index(), handle)));
        Nvml nvml = started;
        return nvml == null ? Topology.UNKNOWN : NvmlWiring.read(nvml, handles);
    }

    @Override
    public Optional<String> cudaVersion() {
        Nvml nvml = started;
        int[] version = {0};
        return nvml != null && nvml.call("nvmlSystemGetCudaDriverVersion", version) == ReturnCode.SUCCESS
                ? Optional.of(version[0] / 1000 + "." + version[0] % 1000 / 10)
                : Optional.empty();
    }

    @Override
    public boolean isLibraryReplaced() {
        Nvml nvml = started;
        return nvml != null && nvml.file().isReplaced();
    }

    @Override
    public void unload() {
        Nvml nvml = started;
        if (nvml != null) {
            nvml.xids().freeSets();
            shutDown();
            nvml.unload();
        }
    }

    /** Takes no lock, which a hung {@link #count} might hold. */
    @Override
    public void shutDown() {
        Nvml nvml = started;
        started = null;
        if (nvml != null) {
            nvml.call("nvmlShutdown");
        }
    }
}
