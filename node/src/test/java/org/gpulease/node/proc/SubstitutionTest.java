package org.gpulease.node.proc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.gpulease.lease.ProcessId;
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
                        : Optional.of(new Stat(new ProcessId(pid, pid), "bash", pid - 1, 1, pid == 2, "", false));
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
                return Environment.unread(Environment.Sight.HIDDEN);
            }

            @Override
            public List<Stat> startedAfter(ProcessId mark) {
                return List.of();
            }
        };
        assertThat(new Substitution(table, 1000)
                        .user(table.stat(3).orElseThrow())
                        .pid())
                .isEqualTo(2);
    }
}
