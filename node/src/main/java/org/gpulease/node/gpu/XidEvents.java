package org.gpulease.node.gpu;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The Xid errors of one start of the driver. Each GPU has an event set, and an Xid goes to the GPU that its event names. */
final class XidEvents {
    private static final long XID_EVENTS = 8;

    /** A storm of Xids must not keep the lane from its other work. */
    private static final int MOST_AT_ONCE = 256;

    private final Nvml nvml;

    /** By GPU. They are ours to free, so a GPU that is opened again keeps the one it has. */
    private final Map<Pointer, Pointer> sets = new ConcurrentHashMap<>();

    private final Map<Pointer, Set<Integer>> unread = new ConcurrentHashMap<>();

    XidEvents(Nvml nvml) {
        this.nvml = nvml;
    }

    /** Collects a GPU's Xids from now on, if it reports any. For the GPU's one thread. */
    void watch(Pointer gpu) {
        unreadOf(gpu);
        var set = new PointerByReference();
        if (!sets.containsKey(gpu) && nvml.call("nvmlEventSetCreate", set) == ReturnCode.SUCCESS) {
            if (nvml.call("nvmlDeviceRegisterEvents", gpu, XID_EVENTS, set.getValue()) == ReturnCode.SUCCESS) {
                sets.put(gpu, set.getValue());
            } else {
                free(set.getValue());
            }
        }
    }

    /** The GPU's Xids since the last call. For its one thread. */
    List<Integer> take(Pointer gpu) {
        Set<Integer> own = unreadOf(gpu);
        Pointer set = sets.get(gpu);
        // Device, type and Xid, and from _v2 on the MIG instance.
        long[] event = new long[4];
        for (int count = 0; set != null && count < MOST_AT_ONCE && next(set, event); count++) {
            unread.getOrDefault(new Pointer(event[0]), own).add((int) event[2]);
        }
        List<Integer> xids = new ArrayList<>(own);
        xids.forEach(own::remove);
        return xids;
    }

    private boolean next(Pointer set, long[] event) {
        return nvml.callFirst(List.of("nvmlEventSetWait_v2", "nvmlEventSetWait"), set, event, 0) == ReturnCode.SUCCESS;
    }

    private Set<Integer> unreadOf(Pointer gpu) {
        return unread.computeIfAbsent(gpu, same -> ConcurrentHashMap.newKeySet());
    }

    /** Only while no call is under way. */
    void freeSets() {
        sets.values().forEach(this::free);
        sets.clear();
    }

    private void free(Pointer set) {
        nvml.call("nvmlEventSetFree", set);
    }
}
