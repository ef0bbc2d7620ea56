package org.gpulease.lease;

/**
 * Why a request got nothing.
 *
 * @param detail for {@link Reason#STEP_FAILED}, what went wrong
 */
public record Refusal(Reason reason, Obstacles obstacles, String detail) {
    public enum Reason {
        /** The pool has too few suitable GPUs in service. */
        NEVER,
        /** Only the caller's own unused leases could meet it. */
        WAITS_FOR_ITSELF,
        DEADLOCK,
        /** Its user holds as many GPUs as the site allows, and it may not or cannot wait for those. */
        OVER_QUOTA,
        NONE_FREE,
        TIMED_OUT,
        /** Its owner, or the lease that is its pool, has ended. */
        ENDED,
        QUEUE_FULL,
        STEP_FAILED
    }
}
