package org.gpulease.node.gpu;

import com.sun.jna.Pointer;
import java.util.List;
import org.gpulease.lease.Capability;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;

/** One GPU of the real driver. */
final class NvmlDevice implements Device {
    /** By NVML's numbers. 1 is the old exclusive-thread mode, which also admits one process. */
    private static final List<ComputeMode> MODES = List.of(
            ComputeMode.DEFAULT, ComputeMode.EXCLUSIVE_PROCESS, ComputeMode.PROHIBITED, ComputeMode.EXCLUSIVE_PROCESS);

    private final Nvml nvml;
    private final Pointer handle;
    private final String label;
    private final Gpu gpu;
    private final ProcessLists lists;

    NvmlDevice(Nvml nvml, int index, Pointer handle) throws DriverException {
        this.nvml = nvml;
        this.handle = handle;
        label = "GPU " + index;
        gpu = describe(index);
        lists = new ProcessLists(nvml, handle, "list the processes on " + label);
    }

    private Gpu describe(int index) throws DriverException {
        String attempt = "identify " + label;
        String uuid = nvml.text(attempt, "nvmlDeviceGetUUID", handle);
        if (uuid.isBlank()) {
            throw new DriverException("cannot " + attempt + ": the driver gives it no UUID; reset it, or reboot");
        }
        String name = nvml.text(attempt, "nvmlDeviceGetName", handle);
        int[] minorNumber = {-1};
        succeeded(nvml.call("nvmlDeviceGetMinorNumber", handle, minorNumber), attempt);
        long[] totalFreeUsed = new long[3];
        succeeded(nvml.call("nvmlDeviceGetMemoryInfo", handle, totalFreeUsed), attempt);
        int[] major = {0};
        int[] minor = {0};
        Capability capability =
                succeeded(nvml.call("nvmlDeviceGetCudaComputeCapability", handle, major, minor), attempt)
                        ? new Capability(major[0], minor[0])
                        : Capability.UNKNOWN;
        return new Gpu(index, uuid, minorNumber[0], name, totalFreeUsed[0], capability);
    }

    /** For calls that leasing can do without: false if this GPU lacks the feature, or this process the right to it. */
    private static boolean succeeded(int code, String attempt) throws DriverException {
        if (ReturnCode.isAbsent(code) || code == ReturnCode.NO_PERMISSION) {
            return false;
        }
        ReturnCode.require(code, attempt);
        return true;
    }

    @Override
    public Gpu gpu() {
        return gpu;
    }

    @Override
    public List<Integer> computeProcesses() throws DriverException {
        return lists.computeProcesses();
    }

    @Override
    public ComputeMode computeMode() throws DriverException {
        int[] mode = {0};
        int code = nvml.call("nvmlDeviceGetComputeMode", handle, mode);
        if (ReturnCode.isAbsent(code)) {
            return ComputeMode.DEFAULT;
        }
        ReturnCode.require(code, "read the compute mode of " + label);
        if (mode[0] < 0 || mode[0] >= MODES.size()) {
            throw new DriverException(
                    "%s is in the unknown compute mode %d; set another with 'nvidia-smi -c'".formatted(label, mode[0]));
        }
        return MODES.get(mode[0]);
    }

    @Override
    public boolean setComputeMode(ComputeMode mode) throws DriverException {
        return succeeded(
                nvml.call("nvmlDeviceSetComputeMode", handle, MODES.lastIndexOf(mode)),
                "set the compute mode of " + label);
    }
}
