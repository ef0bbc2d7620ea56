package org.gpulease.lease;

import static java.util.stream.Collectors.toSet;

import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What is known of where a lease's value has gone. With it, the lease's holders can be found once its owner has ended.
 *
 * @param call the process that asked
 * @param preset CUDA_VISIBLE_DEVICES as it stood before the grant
 * @param fence in a fenced job, the UUIDs of the GPUs that a value calls 0, 1 and so on; else empty
 * @param readers the owner, and then those who could read the value if the owner only passes it on, nearest first
 * @param holders processes that were found to hold the lease. So does all that they start
 * @param ownerEnd once the owner has ended, a mark between the processes that it may have started and all later ones
 */
public record Custody(
        ProcessId call,
        Family family,
        String preset,
        List<String> fence,
        List<Reader> readers,
        Set<Sign> signs,
        List<ProcessId> holders,
        Optional<ProcessId> ownerEnd) {

    /**
     * What the owner's orphans have in common with it.
     *
     * @param ancestors the owner's, one of which adopts them
     * @param image where the owner's stack and arguments lie, which its forks share until they exec
     */
    public record Family(List<ProcessId> ancestors, int group, int session, String image) {
        public static final Family UNKNOWN = new Family(List.of(), -1, -1, "");

        public Family {
            ancestors = List.copyOf(ancestors);
        }
    }

    /**
     * A process that reads the value, or may.
     *
     * @param thread the one that waits for the call, or 0 if the process has no other
     * @param faults the page faults of its children that have ended, with those of the call. More mean another program
     * @param captures whether the value comes to it through a pipe. Otherwise it is left in a file
     */
    public record Reader(ProcessId process, int thread, long faults, boolean captures) {}

    /** Things that, once noticed about a lease, stay true. */
    public enum Sign {
        /** Something small had ended by the time of the owner's later call. */
        MAY_HAVE_RUN,
        /** The owner had run a program by the time of a later call, or of its end. */
        RAN,
        /** That program was large enough to have used a GPU. */
        WORKED,
        /** A program was seen with the value in its environment. */
        SEEN,
        /** A program had it among its arguments at the owner's next call. */
        NAMED,
        /** The owner had the value exported when it ran a program. */
        EXPORTED,
        /** The owner did so with an earlier lease, which explains the preset. */
        EXPORTS,
        /** A process was seen on the GPUs. */
        USED,
        /** The owner has the lease from a helper that passed the value on. */
        INHERITED
    }

    public Custody {
        fence = List.copyOf(fence);
        readers = List.copyOf(readers);
        signs = Set.copyOf(signs);
        holders = List.copyOf(holders);
    }

    /** At the call. */
    public Custody(ProcessId call, Family family, String preset, List<Reader> readers) {
        this(call, family, preset, List.of(), readers, Set.of(), List.of(), Optional.empty());
    }

    /** For a lease of which nothing else is known. */
    public static Custody ofCall(ProcessId call) {
        return new Custody(call, Family.UNKNOWN, "", List.of());
    }

    public boolean has(Sign sign) {
        return signs.contains(sign);
    }

    /** Whether the value is known to have reached a program. */
    public boolean reachedProgram() {
        return Stream.of(Sign.SEEN, Sign.NAMED, Sign.EXPORTED, Sign.USED).anyMatch(this::has);
    }

    public Custody with(Sign sign) {
        var more = EnumSet.of(sign);
        more.addAll(signs);
        return new Custody(call, family, preset, fence, readers, more, holders, ownerEnd);
    }

    public Custody without(Sign sign) {
        Set<Sign> fewer = signs.stream().filter(other -> other != sign).collect(toSet());
        return new Custody(call, family, preset, fence, readers, fewer, holders, ownerEnd);
    }

    public Custody withFence(List<String> uuids) {
        return new Custody(call, family, preset, uuids, readers, signs, holders, ownerEnd);
    }

    public Custody withHolders(List<ProcessId> next) {
        return new Custody(call, family, preset, fence, readers, signs, next, ownerEnd);
    }

    public Custody withOwnerEnd(ProcessId mark) {
        return new Custody(call, family, preset, fence, readers, signs, holders, Optional.of(mark));
    }

    /** For the reader that inherits the lease. */
    public Custody passedTo(Reader heir, Family heirsFamily) {
        List<Reader> rest = readers.subList(readers.indexOf(heir), readers.size());
        return new Custody(call, heirsFamily, preset, fence, rest, signs, holders, Optional.empty())
                .with(Sign.INHERITED);
    }
}
