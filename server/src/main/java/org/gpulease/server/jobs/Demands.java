package org.gpulease.server.jobs;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Share;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.lease.job.Demand;

/** Turns the shares that a hook asks for into the protocol's demands, which know GPUs only by number. */
final class Demands {
    private Demands() {}

    /** @param gpus this host's, for a share that names some by UUID */
    static Map<String, Demand> of(Map<String, Share> shares, List<GpuStatus> gpus) {
        Map<String, Demand> demands = new LinkedHashMap<>();
        shares.forEach((host, share) -> demands.put(host, of(share, gpus)));
        return demands;
    }

    private static Demand of(Share share, List<GpuStatus> gpus) {
        if (share instanceof Share.Identified identified) {
            return new Demand(
                    share.count(),
                    identified.uuids().stream().map(uuid -> indexOf(uuid, gpus)).toList(),
                    false);
        }
        return share instanceof Share.Adopted adopted
                ? new Demand(share.count(), adopted.numbers(), adopted.byMinor())
                : Demand.any(share.count());
    }

    private static int indexOf(String uuid, List<GpuStatus> gpus) {
        List<Gpu> found = gpus.stream()
                .map(GpuStatus::gpu)
                .filter(gpu -> gpu.uuid().regionMatches(true, 0, uuid, 0, uuid.length()))
                .toList();
        if (found.size() != 1) {
            // A GPU that cannot be opened does not tell its UUID, and may come back.
            throw new Failure(
                    ExitCode.NONE_FREE,
                    "the scheduler chose %s, and the driver shows %d such GPUs; ask the admin to check which GPUs it has for this node"
                            .formatted(uuid, found.size()));
        }
        return found.get(0).index();
    }
}
