package org.gpulease.lease;

import java.time.Duration;
import java.util.Optional;

/**
 * The terms on which a lease is held.
 *
 * @param shared whether other shared leases may be on its GPUs
 * @param timeLimit after which it ends
 */
public record Tenure(boolean shared, Optional<Duration> timeLimit) {
    public static final Tenure PLAIN = new Tenure(false, Optional.empty());
}
