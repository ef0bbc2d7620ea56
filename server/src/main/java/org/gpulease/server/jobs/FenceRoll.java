package org.gpulease.server.jobs;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.ProcSnapshot;
import org.gpulease.node.proc.Stat;

/**
 * Which process was in whose fence at the last look. On cgroup v1, systemd moves the processes of a unit or a login session
 * back into its own cgroups when it reloads or its settings change, unless the unit has {@code Delegate=yes}. For one thread.
 */
final class FenceRoll {
    private record Entry(ProcessId process, Fences.Member member) {}

    private final Map<Integer, Entry> entries = new HashMap<>();

    void add(ProcessId process, Fences.Member member) {
        entries.put(process.pid(), new Entry(process, member));
    }

    /**
     * Takes note of the fences' processes, and gives those that have left and still live, with all that they have started.
     *
     * @param present by pid
     */
    Map<ProcessId, Fences.Member> update(Map<Integer, Fences.Member> present) {
        var processes = new ProcSnapshot();
        Map<ProcessId, Fences.Member> left = new HashMap<>();
        for (Entry entry : entries.values()) {
            if (!present.containsKey(entry.process().pid())
                    && processes.find(entry.process()).isPresent()) {
                ProcessHandle.of(entry.process().pid()).stream()
                        .flatMap(top -> Stream.concat(Stream.of(top), top.descendants()))
                        .flatMap(each -> idOf(processes, (int) each.pid()).stream())
                        .forEach(process -> left.put(process, entry.member()));
            }
        }
        entries.keySet().retainAll(present.keySet());
        present.forEach((pid, member) -> {
            if (!entries.containsKey(pid)) {
                idOf(processes, pid).ifPresent(process -> add(process, member));
            }
        });
        return left;
    }

    private static Optional<ProcessId> idOf(ProcSnapshot processes, int pid) {
        return processes.stat(pid).map(Stat::id);
    }
}
