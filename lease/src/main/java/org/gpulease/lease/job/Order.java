package org.gpulease.server.jobs;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.gpulease.server.store.Json;

/**
 * What a job's coordinator asks of one of its hosts. It goes to peers in this form.
 *
 * @param host the recipient's name in the job
 * @param stamp the same for all orders of one try at reserving, and larger for a later try
 * @param count for an offer, how many GPUs are needed
 * @param indices for a reservation, which
 */
public record Order(
        int version,
        Action action,
        JobRun run,
        String host,
        long stamp,
        Terms terms,
        int count,
        List<Integer> indices) {
    static final int VERSION = 1;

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

    Order checked() {
        Json.requireVersion(version, VERSION);
        return new Order(
                version,
                requireNonNull(action),
                run.checked(),
                requireNonNull(host),
                stamp,
                terms.checked(),
                count,
                List.copyOf(indices));
    }
}
