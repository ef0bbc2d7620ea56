package org.gpulease.node.gpu;

import com.sun.jna.Pointer;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads a GPU's process lists, whose functions and entry sizes differ from driver to driver. */
final class ProcessLists {
    /** A version of a list's function, and the size of its entries. Each entry starts with the pid. */
    private record Variant(String suffix, int entryBytes) {}

    private static final int WIDEST_ENTRY_BYTES = 32;
    private static final int MOST_ENTRIES = 1 << 16;

    /** The 535 drivers before 535.98 changed the size of _v3's entries without changing its name. */
    private static final Pattern WIDE_V3_DRIVERS = Pattern.compile("535\\.[0-8]?\\d(\\..*)?");

    private final Nvml nvml;
    private final Pointer handle;
    private final String attempt;
    private final List<Variant> versions;
    private int capacity = 64;

    ProcessLists(Nvml nvml, Pointer handle, String attempt) throws DriverException {
        this.nvml = nvml;
        this.handle = handle;
        this.attempt = attempt;
        String driver = nvml.text("read the driver's version", "nvmlSystemGetDriverVersion");
        // _v2 comes first because it is the same in every driver that has it.
        versions = List.of(
                new Variant("_v2", 24),
                new Variant("_v3", WIDE_V3_DRIVERS.matcher(driver).matches() ? WIDEST_ENTRY_BYTES : 24),
                new Variant("", 16));
    }

    /** The processes with a compute context, and the clients of an MPS server where the driver lists them. */
    List<Integer> computeProcesses() throws DriverException {
        Set<Integer> pids = new LinkedHashSet<>();
        ReturnCode.require(collect("nvmlDeviceGetComputeRunningProcesses", pids), attempt);
        int code = collect("nvmlDeviceGetMPSComputeRunningProcesses", pids);
        if (!ReturnCode.isAbsent(code)) {
            ReturnCode.require(code, attempt);
        }
        return List.copyOf(pids);
    }

    boolean hasGraphicsProcess() throws DriverException {
        Set<Integer> pids = new HashSet<>();
        return ReturnCode.offers(collect("nvmlDeviceGetGraphicsRunningProcesses", pids), attempt) && !pids.isEmpty();
    }

    private int collect(String list, Set<Integer> pids) {
        int code = ReturnCode.FUNCTION_NOT_FOUND;
        for (Iterator<Variant> next = versions.iterator(); next.hasNext() && ReturnCode.isAbsent(code); ) {
            code = collect(list, next.next(), pids);
        }
        return code;
    }

    private int collect(String list, Variant version, Set<Integer> pids) {
        while (true) {
            int[] count = {capacity};
            int[] entries = new int[capacity * WIDEST_ENTRY_BYTES / Integer.BYTES];
            int code = nvml.call(list + version.suffix(), handle, count, entries);
            if (code == ReturnCode.SUCCESS) {
                for (int i = 0; i < count[0]; i++) {
                    pids.add(entries[i * version.entryBytes() / Integer.BYTES]);
                }
            }
            if (code != ReturnCode.INSUFFICIENT_SIZE || capacity == MOST_ENTRIES) {
                return code;
            }
            // With room to spare, since the list can grow before the next call.
            capacity = (int) Math.min(MOST_ENTRIES, 2L * Math.max(capacity, count[0]));
        }
    }
}
