package org.gpulease.node.proc;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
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

    /** The {@code NAME=value} entries as of the last exec: none in the midst of one or of an exit, and empty if unreadable. */
    Optional<List<String>> environment(int pid);

    /** Every process that started after this one, in any order. */
    List<Stat> startedAfter(ProcessId mark);

    default Optional<Stat> find(ProcessId id) {
        return stat(id.pid()).filter(stat -> stat.id().equals(id));
    }

    default boolean belongsTo(int pid, int uid) {
        return uid(pid).equals(OptionalInt.of(uid));
    }

    /** The process, its parent, and so on up to init. */
    default List<Stat> lineage(Stat process) {
        List<Stat> lineage = new ArrayList<>();
        Optional<Stat> next = Optional.of(process);
        while (next.isPresent()) {
            Stat child = next.get();
            lineage.add(child);
            // A parent younger than its child has only reused the pid.
            next = stat(child.parent())
                    .filter(parent -> parent.id().startTicks() <= child.id().startTicks() && !lineage.contains(parent));
        }
        return lineage;
    }
}
