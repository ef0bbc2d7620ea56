package org.gpulease.node.proc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import org.gpulease.lease.ProcessId;
import org.junit.jupiter.api.Test;

class ExitWatchTest {
    final ExitWatch watch = new ExitWatch();

    @Test
    void aPidThatAnotherProcessHasReusedCountsAsExited() {
        ProcessId self = new ProcSnapshot()
                .stat((int) ProcessHandle.current().pid())
                .orElseThrow()
                .id();
        var earlier = new ProcessId(self.pid(), self.startTicks() - 1);
        watch.watchOnly(Set.of(self, earlier));
        assertThat(watch.await(Duration.ofMinutes(1))).containsExactly(earlier);
    }

    @Test
    void anExitEndsTheWait() throws IOException {
        Process child = new ProcessBuilder("cat").start();
        ProcessId id = new ProcSnapshot().stat((int) child.pid()).orElseThrow().id();
        watch.watchOnly(Set.of(id));
        assertThat(watch.await(Duration.ZERO)).isEmpty();
        child.destroy();
        child.onExit().join();
        assertThat(watch.await(Duration.ofMinutes(1))).containsExactly(id);
    }
}
