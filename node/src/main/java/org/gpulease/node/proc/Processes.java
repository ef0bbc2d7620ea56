package org.gpulease.node.proc;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import org.gpulease.lease.ProcessId;

/** A snapshot of the process table. Of a process that is gone, or hidden from us, everything is empty. */
public interface Processes {
    /** Empty also for a zombie. */
    Optional<Stat> stat(int pid);

    /** The effective uid. */
    OptionalInt uid(int pid);

    /** The last part of the executable's path. */
    String executable(int pid);

    Optional<Descriptor> descriptor(int pid, int number);

    List<Descriptor> descriptors(int pid);

    Environment environment(int pid);

    /** Every process that started after this one, in any order. */
    List<Stat> startedAfter(ProcessId mark);

    /** Its children, by each of its threads, oldest first. */
    Map<Integer, List<Integer>> children(int pid);

    Duration age(Stat process);

    /** Stands between the processes that exist now and all later ones. Never earlier than the one given. */
    ProcessId mark(ProcessId existing);

    default boolean hasChildren(int pid) {
        return !children(pid).values().stream().allMatch(List::isEmpty);
    }

    default Optional<Stat> find(ProcessId id) {
        return stat(id.pid()).filter(stat -> stat.id().equals(id));
    }

    default boolean belongsTo(int pid, int uid) {
        return uid(pid).equals(OptionalInt.of(uid));
    }

    /** The process, its parent, and so on up to init. */
    default List<Stat> lineage(Stat process) {
        return lineage(process, ancestor -> true);
    }

    /** The process and its ancestors, up to the first that fails the test. */
    default List<Stat> lineage(Stat process, Predicate<Stat> counts) {
        List<Stat> lineage = new ArrayList<>();
        Set<Integer> seen = new HashSet<>();
        Stat next = process;
        while (next != null && seen.add(next.pid())) {
            Stat child = next;
            lineage.add(child);
            // A parent younger than its child has only reused the pid.
            next = child.parent() == 0
                    ? null
                    : stat(child.parent())
                            .filter(parent ->
                                    parent.id().startTicks() <= child.id().startTicks() && counts.test(parent))
                            .orElse(null);
        }
        return lineage;
    }
}
