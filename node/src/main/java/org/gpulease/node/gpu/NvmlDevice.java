package org.gpulease.node.gpu;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.gpulease.lease.Activity;
import org.gpulease.lease.Capability;
import org.gpulease.lease.ComputeMode;
import org.gpulease.lease.Gpu;

/** One GPU of the real driver, or one MIG instance. */
final class NvmlDevice implements Device {
    /** By NVML's numbers. 1 is the old exclusive-thread mode, which also admits one process. */
    private static final List<ComputeMode> MODES = List.of(
            ComputeMode.DEFAULT, ComputeMode.EXCLUSIVE_PROCESS, ComputeMode.PROHIBITED, ComputeMode.EXCLUSIVE_PROCESS);

    private static final long MEMORY_V2 = 0x0200_0028;
    private static final int EMPTY_SLOT = 6;

    private final Nvml nvml;
    private final Pointer handle;
    private final String label;
    private final Gpu gpu;
    private final ProcessLists lists;

    /** Empty for a MIG instance, whose health and mode are its GPU's. */
    private final Optional<NvmlHealth> health;

    /** Whether MIG is on. Then only root may ask about its processes and memory, which are its instances'. */
    private final boolean split;

    /** Whether memory shows as used only while some process uses it. */
    private final boolean idlesEmpty;

    NvmlDevice(Nvml nvml, int index, Pointer handle, Optional<Gpu> parent) throws DriverException {
        this.nvml = nvml;
        this.handle = handle;
        label = "GPU " + index;
        gpu = describe(index, parent);
        lists = new ProcessLists(nvml, handle, "list the processes on " + label);
        health = parent.isPresent() ? Optional.empty() : Optional.of(new NvmlHealth(nvml, handle, label));
        split = parent.isEmpty() && isMigOn();
        // An idle MIG instance shows memory of its own as used. Where the GPU is a NUMA node, as on Grace Hopper, the
        // kernel manages its memory, and keeps pages that no process holds.
        idlesEmpty = parent.isEmpty() && !split && !isNumaNode();
    }

    private boolean isMigOn() throws DriverException {
        int[] enabled = {0};
        return ReturnCode.offers(
                        nvml.call("nvmlDeviceGetMigMode", handle, enabled, new int[1]), "read the MIG mode of " + label)
                && enabled[0] != 0;
    }

    /** The 535 drivers serve Grace Hopper, but cannot be asked. */
    private boolean isNumaNode() {
        int code = nvml.call("nvmlDeviceGetNumaNodeId", handle, new int[1]);
        return code == ReturnCode.FUNCTION_NOT_FOUND ? gpu.name().contains("GH200") : code == ReturnCode.SUCCESS;
    }

    /** Empty for a MIG instance, which has no links of its own. */
    Optional<Pointer> cardHandle() {
        return health.map(card -> handle);
    }

    private Gpu describe(int index, Optional<Gpu> parent) throws DriverException {
        String attempt = "identify " + label;
        String uuid = nvml.text(attempt, "nvmlDeviceGetUUID", handle);
        if (uuid.isBlank()) {
            throw new DriverException("cannot " + attempt + ": the driver gives it no UUID; reset it, or reboot");
        }
        String name = nvml.text(attempt, "nvmlDeviceGetName", handle);
        long[] totalFreeUsed = new long[3];
        ReturnCode.offers(nvml.call("nvmlDeviceGetMemoryInfo", handle, totalFreeUsed), attempt);
        if (parent.isPresent()) {
            return new Gpu(
                    index,
                    uuid,
                    parent.get().minor(),
                    name,
                    totalFreeUsed[0],
                    parent.get().capability());
        }
        int[] minorNumber = {-1};
        ReturnCode.offers(nvml.call("nvmlDeviceGetMinorNumber", handle, minorNumber), attempt);
        int[] major = {0};
        int[] minor = {0};
        Capability capability =
                ReturnCode.offers(nvml.call("nvmlDeviceGetCudaComputeCapability", handle, major, minor), attempt)
                        ? new Capability(major[0], minor[0])
                        : Capability.UNKNOWN;
        return new Gpu(index, uuid, minorNumber[0], name, totalFreeUsed[0], capability);
    }

    @Override
    public Gpu gpu() {
        return gpu;
    }

    @Override
    public List<Integer> computeProcesses() throws DriverException {
        return split ? List.of() : lists.computeProcesses();
    }

    @Override
    public OptionalLong unlistedBytes() throws DriverException {
        if (!idlesEmpty) {
            return OptionalLong.empty();
        }
        long[] used = {0};
        boolean known = ReturnCode.offers(readUsedBytes(used), "read the memory of " + label);
        return figure(known && (used[0] == 0 || !lists.hasGraphicsProcess()), used[0]);
    }

    private int readUsedBytes(long[] used) {
        // Version, total, reserved, free and used. The first version counts what the driver reserves as used.
        long[] second = {MEMORY_V2, 0, 0, 0, 0};
        long[] first = new long[3];
        int code = nvml.call("nvmlDeviceGetMemoryInfo_v2", handle, second);
        if (code == ReturnCode.FUNCTION_NOT_FOUND) {
            code = nvml.call("nvmlDeviceGetMemoryInfo", handle, first);
        }
        used[0] = second[4] + first[2];
        return code;
    }

    @Override
    public Activity activity() {
        long[] used = {0};
        int[] kernelsAndMemory = new int[2];
        int[] milliwatts = {0};
        long[] millijoules = {0};
        return new Activity(
                cardGives("nvmlDeviceGetUtilizationRates", kernelsAndMemory)
                                && Integer.compareUnsigned(kernelsAndMemory[0], 100) <= 0
                        ? OptionalInt.of(kernelsAndMemory[0])
                        : OptionalInt.empty(),
                figure(readUsedBytes(used) == ReturnCode.SUCCESS, used[0]),
                figure(cardGives("nvmlDeviceGetPowerUsage", milliwatts), milliwatts[0]),
                figure(cardGives("nvmlDeviceGetTotalEnergyConsumption", millijoules), millijoules[0]));
    }

    /** A MIG instance is not asked: these figures are its whole GPU's. */
    private boolean cardGives(String function, Object result) {
        return health.isPresent() && nvml.call(function, handle, result) == ReturnCode.SUCCESS;
    }

    /** A value with all bits set is NVML's "not available". */
    private static OptionalLong figure(boolean given, long value) {
        return given && value >= 0 ? OptionalLong.of(value) : OptionalLong.empty();
    }

    @Override
    public List<Integer> newXids() {
        return health.map(NvmlHealth::newXids).orElse(List.of());
    }

    @Override
    public Optional<String> defect() throws DriverException {
        return health.isPresent() ? health.get().defect() : Optional.empty();
    }

    @Override
    public Optional<List<Device>> instances() throws DriverException {
        if (!split) {
            return Optional.empty();
        }
        String attempt = "list the MIG instances of " + label;
        int[] slots = {0};
        ReturnCode.require(nvml.call("nvmlDeviceGetMaxMigDeviceCount", handle, slots), attempt);
        List<Device> instances = new ArrayList<>();
        for (int slot = 0; slot < slots[0]; slot++) {
            var instance = new PointerByReference();
            int code = nvml.call("nvmlDeviceGetMigDeviceHandleByIndex", handle, slot, instance);
            if (code != EMPTY_SLOT) {
                ReturnCode.require(code, attempt);
                instances.add(new NvmlDevice(
                        nvml, Gpu.instanceIndex(gpu.index(), slot), instance.getValue(), Optional.of(gpu)));
            }
        }
        return Optional.of(instances);
    }

    @Override
    public ComputeMode computeMode() throws DriverException {
        if (health.isEmpty()) {
            return ComputeMode.DEFAULT;
        }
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
        return health.isPresent()
                && ReturnCode.offers(
                        nvml.call("nvmlDeviceSetComputeMode", handle, MODES.lastIndexOf(mode)),
                        "set the compute mode of " + label);
    }
}
