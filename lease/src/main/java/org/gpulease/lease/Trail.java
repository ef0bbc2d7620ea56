package org.gpulease.lease;

import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What is needed to recognise the processes that use a grant, also once its owner is gone.
 *
 * @param call the process that asked
 * @param ancestors the owner's ancestors, one of which adopts its orphans
 * @param image where the owner's stack and arguments lie, which its forks share until they exec
 * @param outputs the pipes on the owner's stdout and stderr
 * @param preset CUDA_VISIBLE_DEVICES as it stood before the grant, when no earlier grant explains it
 * @param heir the shell that reads the owner's stdout, in case the owner only passes the value on
 */
public record Trail(
        ProcessId call,
        List<ProcessId> ancestors,
        String image,
        List<String> outputs,
        String preset,
        Optional<ProcessId> heir,
        Set<Sign> signs) {

    /** Things that, once noticed about a grant, stay true. */
    public enum Sign {
        /** A later call by the owner carried the value. */
        EXPORTED,
        /** A program was seen with the value, or on the GPUs. */
        SEEN,
        /** The owner is the heir of the process that asked. */
        INHERITED
    }

    public Trail {
        ancestors = List.copyOf(ancestors);
        outputs = List.copyOf(outputs);
        signs = Set.copyOf(signs);
    }

    public boolean has(Sign sign) {
        return signs.contains(sign);
    }

    /** Whether the value is known to have been put to use. */
    public boolean showsUse() {
        return has(Sign.EXPORTED) || has(Sign.SEEN);
    }

    public Trail withoutPreset() {
        return new Trail(call, ancestors, image, outputs, "", heir, signs);
    }

    public Trail with(Sign sign) {
        var more = EnumSet.of(sign);
        more.addAll(signs);
        return new Trail(call, ancestors, image, outputs, preset, heir, more);
    }
}
