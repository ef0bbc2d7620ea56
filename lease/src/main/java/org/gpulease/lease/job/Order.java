package org.gpulease.lease.job;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;

/**
 * What a job's coordinator asks of one of its hosts. It goes to peers in this form.
 *
 * @param host the recipient's name in the job
 * @param stamp the same for all orders of one try at reserving, and larger for a later try
 * @param count for an offer, how many GPUs are needed
 * @param indices for a reservation, which
 */
public record Order(
        int version, Action action, JobRun run, String host, long stamp, Terms terms, int count, List<Integer> indices)
        implements JobRequest {
    public static final int VERSION = 1;

    /** How long a coordinator waits for another host's answer. */
    public static final Duration TIMEOUT = Duration.ofSeconds(8);

    public enum Action {
        /** Say which GPUs could be had. Holds nothing, but a job that waits keeps its place. */
        OFFER,
        /** Hold GPUs for a short time. */
        RESERVE,
        /** Keep them until the job ends. */
        CONFIRM,
        /** Give up the GPUs of this try or an earlier one. */
        RELEASE,
        /** Forget the run. */
        END,
        MODE
    }

    public Order {
        requireVersion(version, VERSION);
        requireNonNull(run);
        requireNonNull(host);
        indices = List.copyOf(indices);
        if (terms.computeMode().isEmpty() && action == Action.MODE) {
            throw new IllegalArgumentException("it names no mode");
        }
        requireNonNull(action);
    }

    public static void requireVersion(int found, int known) {
        if (found != known) {
            throw new IllegalArgumentException("its format is version " + found + ", and this release knows " + known);
        }
    }
}
