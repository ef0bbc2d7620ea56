package org.gpulease.node.gpu;

import com.sun.jna.Pointer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A real GPU's Xid errors and memory defects. A GPU or driver that does not report them has none. */
final class NvmlHealth {

    private static final int UNCORRECTED = 1;
    private static final int SINCE_DRIVER_LOAD = 0;

    /** A storm of Xids must not keep the lane from its other work. */
    private static final int MOST_AT_ONCE = 256;

    private final Nvml nvml;
    private final Pointer handle;
    private final String attempt;
    private final @Nullable Pointer events;

    /** Xids are reported from now on. */
    NvmlHealth(Nvml nvml, Pointer handle, String label) {
        this.nvml = nvml;
        this.handle = handle;
        attempt = "check the health of " + label;
        events = nvml.xidSet(handle).orElse(null);
    }

    List<Integer> newXids() {
        List<Integer> xids = new ArrayList<>();
        // Device, type and Xid, and from _v2 on the MIG instance.
        long[] event = new long[4];
        while (events != null
                && xids.size() < MOST_AT_ONCE
                && nvml.callFirst(List.of("nvmlEventSetWait_v2", "nvmlEventSetWait"), events, event, 0)
                        == ReturnCode.SUCCESS) {
            xids.add((int) event[2]);
        }
        return xids;
    }

    Optional<String> defect() throws DriverException {
        int[] failed = {0};
        if (ReturnCode.offers(
                        nvml.call("nvmlDeviceGetRemappedRows", handle, new int[1], new int[1], new int[1], failed),
                        attempt)
                && failed[0] != 0) {
            return Optional.of("it has failed to remap a bad row of memory");
        }
        long[] errors = {0};
        boolean counted = ReturnCode.offers(
                nvml.call("nvmlDeviceGetTotalEccErrors", handle, UNCORRECTED, SINCE_DRIVER_LOAD, errors), attempt);
        return counted ? Device.eccDefect(errors[0]) : Optional.empty();
    }
}
