package org.gpulease.slurm.setup;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.gpulease.api.Failure;
import org.gpulease.batch.generate.Generator;
import org.gpulease.batch.generate.GpuModel;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Inventory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** gpuleased generate slurm-gres. */
@Command(
        name = "slurm-gres",
        description =
                "Prints this host's gres.conf for Slurm and, as comments, what its slurm.conf needs. Each GPU model is"
                        + " a type and a feature.%n",
        footer = {"%nExample:", "  gpuleased generate slurm-gres > /etc/slurm/gres.conf"})
public final class GresLines extends Generator {
    @Option(
            names = "--with-node-name",
            description = "Begins each line with NodeName=, for a gres.conf that several nodes share.")
    private boolean withNodeName;

    @Override
    protected List<String> lines(Inventory inventory) throws IOException {
        String node = settings.nodeName.isPresent()
                ? settings.nodeName.get()
                : settings.ownName().replaceFirst("\\..*", "");
        return lines(inventory, CpuSockets.read(CpuSockets.SYSFS), node, withNodeName);
    }

    static List<String> lines(Inventory inventory, CpuSockets sockets, String node, boolean withNodeName) {
        List<Gpu> gpus = inventory.cards();
        if (!gpus.equals(inventory.leasable())) {
            throw new Failure(
                    "some of this host's GPUs are in MIG mode; write AutoDetect=nvml in gres.conf, which lets Slurm find their instances");
        } else if (gpus.isEmpty()) {
            return List.of("# " + node + " has no NVIDIA GPU.");
        }
        Map<String, Integer> counts = new LinkedHashMap<>();
        gpus.forEach(gpu -> counts.merge(type(gpu), 1, Integer::sum));
        List<String> lines = new ArrayList<>(List.of(
                "# For slurm.conf, beside the processors and memory that 'slurmd -C' prints:",
                "# GresTypes=gpu",
                "# NodeName=%s Gres=%s Features=%s"
                        .formatted(
                                node,
                                counts.entrySet().stream()
                                        .map(type -> "gpu:" + type.getKey() + ":" + type.getValue())
                                        .collect(joining(",")),
                                String.join(",", GpuModel.of(gpus)))));
        for (Gpu gpu : gpus) {
            lines.add((withNodeName ? "NodeName=" + node + " " : "")
                    + "Name=gpu Type=" + type(gpu) + " File=/dev/nvidia" + gpu.minor()
                    + sockets.coresNear(inventory.topology().cpus().getOrDefault(gpu.index(), Set.of()))
                            .map(cores -> " Cores=" + cores)
                            .orElse("")
                    + " Links=" + links(gpu, inventory));
        }
        return lines;
    }

    private static String type(Gpu gpu) {
        return GpuModel.of(gpu.name()).toLowerCase(Locale.ROOT);
    }

    private static String links(Gpu gpu, Inventory inventory) {
        return inventory.cards().stream()
                .map(other -> Integer.toString(
                        other.equals(gpu) ? -1 : inventory.topology().nvlinks(gpu.index(), other.index())))
                .collect(joining(","));
    }
}
