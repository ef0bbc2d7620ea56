package org.gpulease.slurm.site;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.api.Ranges;
import org.gpulease.lease.Gpu;

/**
 * The GPUs that Slurm has on one node. Slurm numbers them in an order of its own: by slurm.conf's types, then by
 * gres.conf's lines, unless it detects them itself.
 *
 * @param minors of the device files that gres.conf names, in Slurm's order
 * @param linkPlaces by minor: where the -1 is in that GPU's Links=, if it has any
 * @param unsupported why our hooks must leave this node's jobs alone
 */
public record NodeGres(
        int count,
        boolean hasSeveralTypes,
        List<Integer> minors,
        Detection detection,
        Map<Integer, Integer> linkPlaces,
        Optional<String> unsupported) {
    /** What gres.conf's AutoDetect= makes of the order. */
    enum Detection {
        /** The order of the configuration. */
        OFF,
        /** PCI order. */
        NVML,
        /** By Links=, and then by device file: this plug-in reads /proc, which tells no PCI order. */
        NVIDIA
    }

    private static final Pattern DEVICE = Pattern.compile("(?:.*/)?nvidia([0-9]{1,4})");
    private static final Pattern COUNT = Pattern.compile("[0-9]{1,4}");

    private record DeviceFile(String type, String file, int linkPlace) {
        Optional<Integer> minor() {
            return Optional.of(DEVICE.matcher(file))
                    .filter(Matcher::matches)
                    .map(name -> Integer.valueOf(name.group(1)));
        }
    }

    /** One item of a node's {@code Gres=}, as in {@code gpu:v100:4}. */
    private record Item(String name, String type, int count) {
        static Item of(String text) {
            List<String> parts =
                    new ArrayList<>(List.of(text.replaceFirst("\\(.*", "").split(":", -1)));
            parts.removeIf("no_consume"::equalsIgnoreCase);
            boolean counted = parts.size() > 1
                    && COUNT.matcher(parts.get(parts.size() - 1)).matches();
            int count = counted ? Integer.parseInt(parts.remove(parts.size() - 1)) : 1;
            return new Item(
                    parts.isEmpty() ? "" : parts.get(0).toLowerCase(Locale.ROOT),
                    parts.size() > 1 ? parts.get(1) : "",
                    count);
        }
    }

    /** @param declared the node's {@code Gres=} in slurm.conf */
    static NodeGres of(String node, String declared, ConfLines gresConf) {
        List<Item> items = Stream.of(declared.split(",", -1)).map(Item::of).toList();
        List<ConfLines.ConfLine> lines = gresConf.lines().stream()
                .filter(line -> line.get("nodename")
                        .map(list -> Ranges.expand(list).contains(node))
                        .orElse(true))
                .toList();
        // The node's own line wins over the general one.
        String autoDetect = lines.stream()
                .sorted(Comparator.comparing(line -> line.get("nodename").isPresent()))
                .flatMap(line -> line.get("autodetect").stream())
                .reduce("off", (earlier, later) -> later)
                .toLowerCase(Locale.ROOT);
        Detection detection =
                switch (autoDetect) {
                    case "nvml", "full" -> Detection.NVML;
                    case "nvidia" -> Detection.NVIDIA;
                    default -> Detection.OFF;
                };
        boolean detected = detection != Detection.OFF;
        List<Item> gpus =
                items.stream().filter(item -> item.name().equals("gpu")).toList();
        List<DeviceFile> files = inSlurmsOrder(gpus, devices(lines), detected);
        List<Integer> minors =
                files.stream().flatMap(device -> device.minor().stream()).toList();
        Map<Integer, Integer> linkPlaces = new HashMap<>();
        files.stream()
                .filter(device -> device.linkPlace() >= 0)
                .forEach(device -> device.minor().ifPresent(minor -> linkPlaces.put(minor, device.linkPlace())));
        Optional<String> unsupported = Optional.empty();
        if (items.stream().anyMatch(item -> List.of("mps", "shard").contains(item.name()))) {
            unsupported = Optional.of("Slurm lets jobs share them, by mps or shard");
        } else if (minors.size() < files.size() || (files.isEmpty() && !detected)) {
            unsupported = Optional.of("gres.conf does not give a File=/dev/nvidiaN for each");
        }
        return new NodeGres(countIn(declared), gpus.size() > 1, minors, detection, linkPlaces, unsupported);
    }

    /** How many GPUs a node's {@code Gres=} has. */
    static int countIn(String declared) {
        return Stream.of(declared.split(",", -1))
                .map(Item::of)
                .filter(item -> item.name().equals("gpu"))
                .mapToInt(Item::count)
                .sum();
    }

    private static List<DeviceFile> devices(List<ConfLines.ConfLine> lines) {
        return lines.stream()
                .filter(line -> line.has("name", "gpu"))
                .flatMap(line -> Ranges.expand(
                                line.get("file").or(() -> line.get("files")).orElse(""))
                        .stream()
                        .map(file -> new DeviceFile(
                                line.get("type").orElse(""),
                                file,
                                List.of(line.get("links").orElse("").split(",", -1))
                                        .indexOf("-1"))))
                .toList();
    }

    private static List<DeviceFile> inSlurmsOrder(List<Item> gpus, List<DeviceFile> devices, boolean detected) {
        return gpus.stream()
                .flatMap(item -> devices.stream()
                        .filter(device ->
                                detected || item.type().isEmpty() || item.type().equalsIgnoreCase(device.type()))
                        .limit(detected ? Long.MAX_VALUE : item.count()))
                .distinct()
                .toList();
    }

    /** For a node whose configuration is not to be had: Slurm's numbers are taken to be NVML's. */
    public static NodeGres assumed(int count) {
        return new NodeGres(count, false, List.of(), Detection.NVML, Map.of(), Optional.empty());
    }

    public Optional<String> unsupported(List<Gpu> installed) {
        return installed.stream().anyMatch(gpu -> gpu.index() != gpu.cardIndex())
                ? Optional.of("some are in MIG mode")
                : unsupported;
    }

    /** Whether Slurm may give it to a job. One that cannot be opened does not tell its minor. */
    public boolean includes(Gpu gpu) {
        return minors.isEmpty() || gpu.minor() < 0 || minors.contains(gpu.minor());
    }

    /** For each of Slurm's numbers, the GPU, if the driver has it. */
    public List<Optional<Gpu>> inSlurmsOrder(List<Gpu> installed) {
        if (detection == Detection.NVIDIA && installed.stream().anyMatch(gpu -> gpu.minor() < 0)) {
            // A GPU that cannot be opened does not tell its minor, so no place in the order is certain.
            return Collections.nCopies(count, Optional.empty());
        } else if (detection != Detection.OFF) {
            List<Gpu> found = installed.stream()
                    .filter(this::includes)
                    .sorted(detectedOrder())
                    .toList();
            return IntStream.range(0, count)
                    .mapToObj(number -> found.stream().skip(number).findFirst())
                    .toList();
        }
        return minors.stream()
                .map(minor ->
                        installed.stream().filter(gpu -> gpu.minor() == minor).findFirst())
                .toList();
    }

    private Comparator<Gpu> detectedOrder() {
        return detection == Detection.NVML
                ? Comparator.comparingInt(Gpu::index)
                : Comparator.comparingInt((Gpu gpu) -> linkPlaces.getOrDefault(gpu.minor(), Integer.MAX_VALUE))
                        .thenComparingInt(Gpu::minor);
    }

    /** Whether each of Slurm's numbers is NVML's index of that GPU. */
    public boolean numbersAsNvml(List<Gpu> installed) {
        List<Optional<Gpu>> gpus = inSlurmsOrder(installed);
        return IntStream.range(0, gpus.size())
                .allMatch(number -> gpus.get(number).map(Gpu::index).orElse(number) == number);
    }
}
