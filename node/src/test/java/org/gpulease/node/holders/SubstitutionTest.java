package org.gpulease.node.holders;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.Descriptor;
import org.gpulease.node.proc.Environment;
import org.gpulease.node.proc.Processes;
import org.gpulease.node.proc.Stat;
import org.junit.jupiter.api.Test;

class SubstitutionTest {
    /** A script (1), its subshell (2), and the command (3) whose output the subshell was reading until it was killed. */
    @Test
    void aSubshellThatIsBeingKilledDoesNotPassTheLeaseToItsParent() {
        Processes table = new Processes() {
            @Override
            public Optional<Stat> stat(int pid) {
                return pid == 0
                        ? Optional.empty()
                        : Optional.of(new Stat(new ProcessId(pid, pid), "bash", pid - 1, 1, 1, pid == 2, "", 0, 0, 0));
            }

            @Override
            public OptionalInt uid(int pid) {
                return OptionalInt.of(1000);
            }

            @Override
            public String executable(int pid) {
                return pid == 2 ? "" : "bash";
            }

            @Override
            public Optional<Descriptor> descriptor(int pid, int number) {
                return pid == 2
                        ? Optional.empty()
                        : Optional.of(new Descriptor(number, pid == 3 ? "pipe:[7]" : "/dev/pts/0", false));
            }

            @Override
            public List<Descriptor> descriptors(int pid) {
                return descriptor(pid, 1).stream().toList();
            }

            @Override
            public Environment environment(int pid) {
                return Environment.UNKNOWN;
            }

            @Override
            public Map<Integer, List<Integer>> children(int pid) {
                return Map.of();
            }

            @Override
            public Duration age(Stat process) {
                return Duration.ZERO;
            }

            @Override
            public ProcessId mark(ProcessId existing) {
                return existing;
            }

            @Override
            public List<Stat> startedAfter(ProcessId mark) {
                return List.of();
            }
        };
        assertThat(new Substitution(table, 1000)
                        .reader(table.stat(3).orElseThrow())
                        .pid())
                .isEqualTo(2);
    }
}
