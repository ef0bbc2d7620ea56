package org.gpulease.commands;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.api.Numbering;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;

/** Reads the value of {@code --gpus}: numbers as the caller knows them, ranges of those and UUIDs, apart by commas or blanks. */
final class GpuList {
    private static final Pattern RANGE = Pattern.compile("(\\d{1,4})-(\\d{1,4})");

    private GpuList() {}

    static Set<Integer> indices(String list, List<GpuStatus> node, Numbering numbering) {
        List<Gpu> all = node.stream()
                .map(GpuStatus::gpu)
                .filter(gpu -> numbering.numberOf(gpu) >= 0)
                .toList();
        Set<Integer> indices = Stream.of(list.split("[,\\s]+", -1))
                .filter(item -> !item.isEmpty())
                .flatMap(item -> named(item, all, numbering))
                .map(Gpu::index)
                .collect(toSet());
        if (indices.isEmpty()) {
            throw Failure.usage("--gpus names no GPU; write, say, 2,3 or 4-7");
        }
        return indices;
    }

    private static Stream<Gpu> named(String item, List<Gpu> all, Numbering numbering) {
        var range = RANGE.matcher(item);
        if (!range.matches()) {
            return Stream.of(one(item, all, numbering));
        }
        int first = one(range.group(1), all, numbering).index();
        int last = one(range.group(2), all, numbering).index();
        return all.stream().filter(gpu -> gpu.index() >= Math.min(first, last) && gpu.index() <= Math.max(first, last));
    }

    private static Gpu one(String name, List<Gpu> all, Numbering numbering) {
        return all.stream()
                .filter(gpu -> numbering.isNamed(gpu, name))
                .findAny()
                .orElseThrow(() -> new Failure(
                        numbering.fence().isEmpty()
                                ? "this node has no GPU '%s'; give --gpus indices or UUIDs from 'gpulease status' (%s)"
                                        .formatted(name, all.isEmpty() ? "it has none" : Gpu.indices(all))
                                : "this job has no GPU '%s' here; give --gpus its own numbers (%s) or their UUIDs"
                                        .formatted(name, numbering.numbers(all))));
    }
}
