package org.gpulease.htcondor.hooks;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.api.Failure;
import org.gpulease.lease.Gpu;

/** HTCondor's names for GPUs: a UUID, its first eight digits, or CUDA and an index, whichever its inventory gave. */
final class GpuIds {
    private static final Pattern UUID = Pattern.compile("(GPU|MIG)-[0-9A-Za-z/-]{8,64}");
    private static final Pattern INDEX = Pattern.compile("CUDA[0-9]{1,3}");
    private static final int SHORT_UUID = "GPU-".length() + 8;

    private GpuIds() {}

    /** The ids in a slot's AssignedGPUs; none unless they are NVIDIA's. */
    static List<String> split(String assigned) {
        return assigned.matches("(?s)(GPU-|MIG-|CUDA[0-9]).*")
                ? Pattern.compile("[,\\s]+").splitAsStream(assigned).distinct().toList()
                : List.of();
    }

    /** Like {@link #split}, but fails unless all have one form that is understood. */
    static List<String> parse(String assigned) {
        List<String> ids = split(assigned);
        if (Stream.of(UUID, INDEX).noneMatch(form -> ids.stream().allMatch(form.asMatchPredicate()))) {
            throw Failure.usage(
                    "HTCondor names this job's GPUs '" + assigned + "'; ask the admin for an inventory with UUIDs");
        }
        return ids;
    }

    /** Empty unless exactly one GPU has that index, or a UUID that begins so. */
    static Optional<Gpu> find(String id, List<Gpu> installed) {
        List<Gpu> found = installed.stream()
                .filter(gpu -> id.equals("CUDA" + gpu.index()) || gpu.uuid().regionMatches(true, 0, id, 0, id.length()))
                .toList();
        return found.size() == 1 ? Optional.of(found.get(0)) : Optional.empty();
    }

    /** Every id that it may go by. A GPU that cannot be opened does not tell its UUID. */
    static List<String> of(Gpu gpu) {
        List<String> ids = new ArrayList<>(List.of("CUDA" + gpu.index()));
        if (UUID.matcher(gpu.uuid()).matches()) {
            ids.add(gpu.uuid());
            ids.add(gpu.uuid().substring(0, SHORT_UUID));
        }
        return ids;
    }
}
