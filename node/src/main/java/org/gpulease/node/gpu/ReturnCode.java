package org.gpulease.node.gpu;

/** What NVML's functions return. The words are ours: nvmlErrorString has no remedies, and the toolkit's stub a banner. */
final class ReturnCode {
    static final int SUCCESS = 0;
    static final int NOT_SUPPORTED = 3;
    static final int NO_PERMISSION = 4;
    static final int INSUFFICIENT_SIZE = 7;
    static final int DRIVER_NOT_LOADED = 9;
    static final int FUNCTION_NOT_FOUND = 13;
    static final int GPU_IS_LOST = 15;
    static final int RESET_REQUIRED = 16;
    static final int GPU_NOT_FOUND = 28;

    private static final String SEE_LOG = "look for NVRM and Xid lines in dmesg";

    private ReturnCode() {}

    /** Whether the code says only that this library, driver or GPU lacks a feature. */
    static boolean isAbsent(int code) {
        return code == NOT_SUPPORTED || code == FUNCTION_NOT_FOUND;
    }

    /** @param attempt what was tried, as in "open GPU 0" */
    static void require(int code, String attempt) throws DriverException {
        if (code != SUCCESS) {
            throw failure(code, attempt);
        }
    }

    /** For calls that leasing can do without: false if this GPU lacks the feature, or this process the right to it. */
    static boolean offers(int code, String attempt) throws DriverException {
        if (isAbsent(code) || code == NO_PERMISSION) {
            return false;
        }
        require(code, attempt);
        return true;
    }

    static DriverException failure(int code, String attempt) {
        return new DriverException(
                "cannot %s (NVML error %d): %s".formatted(attempt, code, explain(code)),
                code == GPU_IS_LOST || code == RESET_REQUIRED);
    }

    private static String explain(int code) {
        return switch (code) {
            case 1 -> "the driver's library is no longer started; restart gpuleased";
            case 2, 6 -> "the driver no longer knows this GPU, as after a reset; restart gpuleased";
            case NOT_SUPPORTED -> "this GPU or driver does not support it; upgrade the NVIDIA driver";
            case NO_PERMISSION ->
                "permission is denied; run gpuleased as root, outside any cgroup that hides /dev/nvidia*";
            case INSUFFICIENT_SIZE -> "the driver's answer is implausibly long; reinstall the NVIDIA driver";
            case 8 -> "the GPU has too little power; check its power cables";
            case DRIVER_NOT_LOADED ->
                "the NVIDIA driver is not loaded; load it with 'modprobe nvidia', or reinstall it if the kernel was"
                        + " upgraded";
            case 10, 19, 27 -> "the driver is busy or not ready; wait, and if it lasts, " + SEE_LOG;
            case 11 -> "the kernel has trouble with the GPU's interrupts; " + SEE_LOG + ", and reboot";
            case 12, FUNCTION_NOT_FOUND, 25, 26 ->
                Nvml.FILE
                        + " lacks a function that gpulease needs; install the library of an NVIDIA driver 375 or later";
            case 14 -> "the GPU's infoROM is corrupted; have the GPU serviced";
            case GPU_IS_LOST -> "the GPU is lost (it has fallen off the bus); reboot, and reseat it if that recurs";
            case RESET_REQUIRED ->
                "the GPU needs a reset; run 'gpulease detach' and then 'nvidia-smi --gpu-reset', or reboot";
            case 17 -> "the system blocks /dev/nvidiactl; allow it in gpuleased's cgroup or container";
            case 18 ->
                "the NVIDIA driver and its library are mismatched, as after an upgrade; reboot, or reload the nvidia"
                        + " kernel modules";
            case 20, 23 -> "the driver is out of memory or another resource; free some, or reboot";
            case GPU_NOT_FOUND -> "the NVIDIA driver finds no GPU; " + SEE_LOG;
            default -> "the driver failed; " + SEE_LOG + ", and see whether nvidia-smi works";
        };
    }
}
