package org.gpulease.node.gpu;

import com.sun.jna.Pointer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A real GPU's Xid errors and defects. A GPU or driver that does not report them has none. */
final class NvmlHealth {

    private static final int UNCORRECTED = 1;
    private static final int SINCE_DRIVER_LOAD = 0;

    private static final int RECOVERY_ACTION_FIELD = 230;

    private final Nvml nvml;
    private final Pointer handle;
    private final String attempt;

    /** Xids are reported from now on. */
    NvmlHealth(Nvml nvml, Pointer handle, String label) {
        this.nvml = nvml;
        this.handle = handle;
        attempt = "check the health of " + label;
        nvml.xids().watch(handle);
    }

    List<Integer> newXids() {
        return nvml.xids().take(handle);
    }

    Optional<String> defect() throws DriverException {
        List<String> defects = Stream.concat(recoveryAction().stream(), memoryDefect().stream())
                .toList();
        return defects.isEmpty() ? Optional.empty() : Optional.of(String.join(", and ", defects));
    }

    /** Drivers from 565 on say what a GPU needs, which for some Xids, such as 144 to 150, depends on the case. */
    private Optional<String> recoveryAction() {
        // An nvmlFieldValue_t: the field at byte 0, its own return code at 28, and its value at 32.
        int[] field = new int[10];
        field[0] = RECOVERY_ACTION_FIELD;
        if (nvml.call("nvmlDeviceGetFieldValues", handle, 1, field) != ReturnCode.SUCCESS
                || field[7] != ReturnCode.SUCCESS
                || field[8] == 0) {
            return Optional.empty();
        }
        return Optional.of("the driver asks for "
                + switch (field[8]) {
                    case 1, 4 -> "a reset of the GPU";
                    case 2 -> "a reboot of the node";
                    case 3 -> "an end to all peer-to-peer work on the GPU";
                    default -> "recovery action " + field[8];
                });
    }

    private Optional<String> memoryDefect() throws DriverException {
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
