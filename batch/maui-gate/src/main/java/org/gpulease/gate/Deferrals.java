package org.gpulease.gate;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.gpulease.torque.request.GpuRequest;
import org.jspecify.annotations.Nullable;

/**
 * Maui defers, for an hour, a GPU job that it saw before the gate did, and one whose GPUs are taken by something that
 * it does not count. This picks those to give back to it: at first sight, whenever the free GPUs have changed, and
 * otherwise ever less often, since the cause may be none of ours.
 */
final class Deferrals {
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(2);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

    private record Try(GpuRequest request, Map<String, Integer> freeGpus, Instant at, Duration pause) {}

    private final Maui maui;
    private final InstantSource clock;
    private final Map<String, Try> tries = new HashMap<>();

    Deferrals(Maui maui, InstantSource clock) {
        this.maui = maui;
        this.clock = clock;
    }

    /** Lifts those that are due among these jobs, which go by Torque's ids, and says whether there were any. */
    boolean lift(Map<String, GpuRequest> gpuJobs, ClusterNodes cluster) {
        tries.keySet().retainAll(gpuJobs.keySet());
        Map<String, Maui.Setback> setbacks = maui.setbacks();
        Map<String, Integer> free = cluster.freeGpus();
        Map<String, Try> due = new LinkedHashMap<>();
        List<String> stuck = new ArrayList<>();
        gpuJobs.forEach((id, request) -> {
            Maui.Setback setback = setbacks.get(Maui.name(id));
            if (setback == null) {
                return;
            }
            Optional<Try> next = next(tries.get(id), request, free).filter(any -> cluster.canServe(request));
            if (next.isPresent()) {
                due.put(id, next.get());
            } else if (setback == Maui.Setback.DEFERRED_TOO_OFTEN) {
                // Once the deferral had expired, the batch hold would look like an admin's.
                stuck.add(Maui.name(id));
            }
        });
        maui.liftBatchHolds(stuck);
        maui.liftDeferrals(due.keySet().stream().map(Maui::name).toList());
        tries.putAll(due);
        return !due.isEmpty();
    }

    private Optional<Try> next(@Nullable Try last, GpuRequest request, Map<String, Integer> free) {
        Instant now = clock.instant();
        if (last == null || !last.request().equals(request) || !last.freeGpus().equals(free)) {
            return Optional.of(new Try(request, free, now, FIRST_PAUSE));
        }
        Duration pause = Collections.min(List.of(last.pause().multipliedBy(2), LONGEST_PAUSE));
        return now.isBefore(last.at().plus(last.pause()))
                ? Optional.empty()
                : Optional.of(new Try(request, free, now, pause));
    }
}
