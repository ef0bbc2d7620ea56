package org.gpulease.htcondor.setup;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Text;
import org.gpulease.batch.Installation;
import org.gpulease.batch.generate.CpusOption;
import org.gpulease.batch.generate.Generator;
import org.gpulease.htcondor.site.ClassAd;
import org.gpulease.htcondor.site.CondorConfig;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Inventory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** gpuleased generate htcondor-slots. */
@Command(
        name = "htcondor-slots",
        description = "Prints the startd's configuration for GPU slots beside CPU slots. Only jobs that request a GPU"
                + " get a GPU slot, and each slot has the same share of the memory as of the processors.%n",
        footer = {
            "%nExample:",
            "  gpuleased generate htcondor-slots --cpus-per-slot 4 > /etc/condor/config.d/50-slots.conf"
        })
public final class Slots extends Generator {
    /**
     * Slots of one size.
     *
     * @param kind a constraint on its GPUs, or ""
     */
    private record Type(int count, int cpus, int gpus, String kind) {}

    @Mixin
    private CpusOption cpus = new CpusOption();

    @Option(
            names = "--cpus-per-gpu",
            paramLabel = "N",
            description = "The processors that are kept for each GPU. Default: 1.")
    private int cpusPerGpu = 1;

    @Option(
            names = "--cpus-per-slot",
            paramLabel = "N",
            description = "The size of a static CPU slot. What is left over makes a smaller one. Default: 1.")
    private int cpusPerSlot = 1;

    @Option(
            names = "--partitionable",
            description = "One partitionable slot for each kind of GPU and one for CPU jobs, instead of static slots.")
    private boolean partitionable;

    @Override
    protected List<String> lines(Inventory inventory) throws IOException {
        int total = cpus.count();
        List<Gpu> gpus = inventory.leasable();
        long kept = (long) gpus.size() * cpusPerGpu;
        if (kept > total) {
            throw Failure.usage("%s need %d processors, and there are %d; lower --cpus-per-gpu, or raise --cpus"
                    .formatted(Text.gpus(gpus.size()), kept, total));
        }
        List<String> lines = new ArrayList<>(List.of(
                "# From gpuleased generate htcondor-slots. The startd must be restarted to read it.",
                "NUM_CPUS = " + total,
                CondorConfig.INVENTORY + " = "
                        + CondorFiles.plain(Installation.tree().resolve("bin/gpuleased")) + " generate "
                        + InventoryAd.NAME));
        List<Type> types = types(gpus, total - (int) kept)
                .filter(type -> type.count() > 0 && type.cpus() > 0)
                .toList();
        for (int at = 0; at < types.size(); at++) {
            lines.addAll(declare("SLOT_TYPE_" + (at + 1), types.get(at), total));
            lines.add("NUM_SLOTS_TYPE_" + (at + 1) + " = " + types.get(at).count());
        }
        return lines;
    }

    private Stream<Type> types(List<Gpu> gpus, int otherCpus) {
        if (!partitionable) {
            return Stream.of(
                    new Type(gpus.size(), cpusPerGpu, 1, ""),
                    new Type(otherCpus / cpusPerSlot, cpusPerSlot, 0, ""),
                    new Type(1, otherCpus % cpusPerSlot, 0, ""));
        }
        // A job's Requirements see only what all GPUs of a slot have in common.
        Map<String, Integer> kinds = new LinkedHashMap<>();
        gpus.forEach(gpu -> kinds.merge(
                "DeviceName == %s && GlobalMemoryMb == %d"
                        .formatted(ClassAd.quote(gpu.name()), InventoryAd.memoryMb(gpu)),
                1,
                Integer::sum));
        return Stream.concat(
                kinds.entrySet().stream()
                        .map(kind -> new Type(
                                1,
                                kind.getValue() * cpusPerGpu,
                                kind.getValue(),
                                kinds.size() > 1 ? kind.getKey() : "")),
                Stream.of(new Type(1, otherCpus, 0, "")));
    }

    /** A type that does not name the GPUs would get a share of them, or stop an old startd. */
    private List<String> declare(String name, Type type, int totalCpus) {
        List<String> lines = new ArrayList<>(List.of(
                "",
                name + " @=end",
                "  cpus = " + type.cpus(),
                "  memory = " + type.cpus() + "/" + totalCpus,
                "  GPUs = " + type.gpus() + (type.kind().isEmpty() ? "" : " : " + type.kind()),
                "@end",
                name + "_PARTITIONABLE = " + partitionable));
        if (type.gpus() > 0) {
            lines.add(name + "_START = ($(START)) && (TARGET.RequestGPUs ?: 0) > 0");
        }
        return lines;
    }
}
