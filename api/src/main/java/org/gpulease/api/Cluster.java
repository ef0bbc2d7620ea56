package org.gpulease.api;

import java.util.concurrent.CompletableFuture;

/** This node and the others, as any user may see them. No caller has a say in which hosts are asked. */
public interface Cluster {
    /** Puts {@link Leases#status} into words. */
    NodeReport report(NodeStatus status);

    /** Completes within about the site's time-out, however many hosts are silent. */
    CompletableFuture<ClusterReport> allNodes();
}
