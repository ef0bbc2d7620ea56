package org.gpulease.server.jobs;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Share;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.GpuStatus;
import org.gpulease.server.session.Node;

/** Turns a share that names this host's GPUs by UUID into one that numbers them, as offers do. */
final class Uuids {
    private Uuids() {}

    static CompletableFuture<Map<String, Share>> resolve(Node node, Map<String, Share> shares) {
        if (shares.values().stream().noneMatch(Share.Identified.class::isInstance)) {
            return completedFuture(shares);
        }
        return node.gpus().thenApply(gpus -> {
            Map<String, Share> numbered = new LinkedHashMap<>(shares);
            numbered.replaceAll((host, share) -> share instanceof Share.Identified identified
                    ? new Share.Adopted(
                            identified.uuids().stream()
                                    .map(uuid -> indexOf(uuid, gpus))
                                    .toList(),
                            false)
                    : share);
            return numbered;
        });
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
