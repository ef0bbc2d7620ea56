package org.gpulease.lease;

import java.util.List;

/**
 * The leases that a waiting shell already holds, and on which none of its programs runs.
 *
 * @param reusable those that it has done with, the most wanted first
 * @param unused those that it has yet to use, and so keeps for as long as it waits
 */
public record Holdings(List<String> reusable, List<String> unused) {
    public static final Holdings NONE = new Holdings(List.of(), List.of());

    public Holdings {
        reusable = List.copyOf(reusable);
        unused = List.copyOf(unused);
    }
}
