package org.gpulease.htcondor.setup;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.gpulease.batch.generate.Generator;
import org.gpulease.htcondor.site.ClassAd;
import org.gpulease.lease.Capability;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Inventory;
import picocli.CommandLine.Command;

/** gpuleased generate htcondor-inventory. */
@Command(
        name = InventoryAd.NAME,
        description = "Prints the startd's inventory of GPUs, with full UUIDs. It has both the nested properties that"
                + " require_gpus reads and the older attributes, such as CUDAGlobalMemoryMb.%n",
        footer = {
            "%nExample, in HTCondor's configuration:",
            "  MACHINE_RESOURCE_INVENTORY_GPUs = /usr/bin/gpuleased generate htcondor-inventory"
        })
public final class InventoryAd extends Generator {
    static final String NAME = "htcondor-inventory";

    @Override
    protected List<String> lines(Inventory inventory) {
        return of(inventory);
    }

    static List<String> of(Inventory inventory) {
        List<Gpu> gpus = inventory.leasable();
        if (gpus.isEmpty()) {
            return List.of("DetectedGPUs=0");
        }
        List<String> lines = new ArrayList<>();
        lines.add("DetectedGPUs=" + ClassAd.quote(gpus.stream().map(Gpu::uuid).collect(joining(", "))));
        List<Map<String, String>> properties =
                gpus.stream().map(gpu -> properties(gpu, inventory)).toList();
        properties.stream()
                .flatMap(each -> each.keySet().stream())
                .distinct()
                .forEach(name -> lines.add("CUDA" + name + "=" + flat(name, properties)));
        gpus.forEach(gpu -> lines.add(nested(gpu, properties(gpu, inventory))));
        return lines;
    }

    private static Map<String, String> properties(Gpu gpu, Inventory inventory) {
        Map<String, String> properties = new TreeMap<>();
        properties.put("DeviceName", ClassAd.quote(gpu.name()));
        properties.put("GlobalMemoryMb", Long.toString(memoryMb(gpu)));
        if (!gpu.capability().equals(Capability.UNKNOWN)) {
            properties.put("Capability", gpu.capability().toString());
        }
        inventory.cudaVersion().ifPresent(version -> {
            String[] parts = version.split("\\.", 2);
            properties.put("DriverVersion", version);
            properties.put(
                    "MaxSupportedVersion",
                    Integer.toString(Integer.parseInt(parts[0]) * 1000 + Integer.parseInt(parts[1]) * 10));
        });
        return properties;
    }

    static long memoryMb(Gpu gpu) {
        return gpu.memoryBytes() >> 20;
    }

    /**
     * The startd copies a flat attribute into every slot. So where cards differ it is an expression: the value that the
     * slot's own GPUs share, which the startd publishes as GPUs_NAME, or else a number that every card reaches.
     */
    private static String flat(String name, List<Map<String, String>> properties) {
        List<String> values = properties.stream()
                .map(each -> each.getOrDefault(name, "0"))
                .distinct()
                .toList();
        if (values.size() == 1) {
            return values.get(0);
        }
        String own = "MY.GPUs_" + name;
        return values.get(0).startsWith("\"")
                ? own
                : own + " ?: " + Collections.min(values, Comparator.comparingDouble(Double::parseDouble));
    }

    /** The starter puts GPU- before a DeviceUuid, unless it is a MIG instance's. */
    private static String nested(Gpu gpu, Map<String, String> properties) {
        String start = "%s=[ id=%s; DeviceUuid=%s; "
                .formatted(
                        gpu.uuid().replaceAll("\\W", "_"),
                        ClassAd.quote(gpu.uuid()),
                        ClassAd.quote(gpu.uuid().replaceFirst("^GPU-", "")));
        return properties.entrySet().stream()
                .map(property -> property.getKey() + "=" + property.getValue() + "; ")
                .collect(joining("", start, "]"));
    }
}
