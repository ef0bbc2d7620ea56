package org.gpulease.node.holders;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpulease.lease.Custody;
import org.gpulease.lease.ProcessId;

/** The calls that are under way, of which there may be thousands, by the processes that have a part in them. */
public final class Calls {
    private final Map<ProcessId, List<Call>> byOwner = new HashMap<>();
    private final Map<ProcessId, Integer> readers = new HashMap<>();
    private final Map<ProcessId, Integer> ancestors = new HashMap<>();

    public void add(Call call) {
        byOwner.computeIfAbsent(call.owner().process(), owner -> new ArrayList<>())
                .add(call);
        count(call, 1);
    }

    public void remove(Call call) {
        List<Call> own = byOwner.get(call.owner().process());
        if (own != null && own.remove(call)) {
            byOwner.remove(call.owner().process(), List.of());
            count(call, -1);
        }
    }

    private void count(Call call, int change) {
        Stream.concat(
                        Stream.of(call.relay(), call.owner().process()),
                        call.owner().custody().readers().stream()
                                .filter(Custody.Reader::captures)
                                .map(Custody.Reader::process))
                .forEach(reader -> count(readers, reader, change));
        call.lineage().forEach(ancestor -> count(ancestors, ancestor, change));
    }

    private static void count(Map<ProcessId, Integer> counts, ProcessId process, int change) {
        counts.merge(process, change, Integer::sum);
        counts.remove(process, 0);
    }

    List<Call> of(ProcessId owner) {
        return byOwner.getOrDefault(owner, List.of());
    }

    /** Whether the process waits for a value of its own. */
    boolean isReader(ProcessId process) {
        return readers.containsKey(process);
    }

    boolean isAboveOne(ProcessId process) {
        return ancestors.containsKey(process);
    }
}
