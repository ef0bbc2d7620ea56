package org.gpulease.api.usage;

import java.time.Instant;
import java.util.concurrent.CompletableFuture;

/** What was leased and used on this node. Any user may ask. */
public interface History {
    Instant now();

    CompletableFuture<UsageReport> report(UsageQuery query);
}
