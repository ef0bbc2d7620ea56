package org.gpulease.node.proc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.gpulease.lease.ProcessId;
import org.gpulease.node.proc.PidCache.Progress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PidCacheTest {
    static final ProcessId MARK = new ProcessId(500, 100);

    @ParameterizedTest
    @CsvSource({"550, 50, true", "700, 200, false", "100000, 200, false", "400, 300, false", "550, 40000, false"})
    void anOldProcessIsReadAgainOnceItsPidMayBeAnothers(int lastPid, long forks, boolean stillKnown) {
        var pidCache = new PidCache();
        pidCache.advanceTo(new Progress(500, 0));
        pidCache.record(new ProcessId(600, 10));
        pidCache.advanceTo(new Progress(lastPid, forks));
        assertThat(pidCache.knowsAsOlder(600, MARK)).isEqualTo(stillKnown);
    }

    /** Otherwise a shell could fork its program and exit between the reviews of two leases, and lose its own. */
    @Test
    void oneSnapshotsLaterSearchFindsWhatForkedSinceItsFirst() throws IOException {
        var snapshot = new ProcSnapshot();
        ProcessId self =
                snapshot.stat((int) ProcessHandle.current().pid()).orElseThrow().id();
        assertThat(snapshot.startedAfter(self)).extracting(Stat::id).doesNotContain(self);
        Process child = new ProcessBuilder("cat").start();
        try {
            assertThat(snapshot.startedAfter(self)).extracting(Stat::pid).contains((int) child.pid());
        } finally {
            child.destroy();
        }
    }

    @Test
    void tryingEachPidSinceAMarkFindsProcessesAndNotThreads() throws Exception {
        var pidCache = new PidCache();
        ProcessId mark;
        do {
            mark = PidCache.markNow(MARK);
            pidCache.follow(mark);
        } while (!pidCache.hasNotWrappedSince(mark));
        Process child = new ProcessBuilder("cat").start();
        var threadsPid = new CompletableFuture<Integer>();
        var over = new CompletableFuture<Void>();
        new Thread(() -> {
                    threadsPid.complete(Integer.valueOf(
                            ProcFile.read("thread-self/stat").orElseThrow().split(" ", 2)[0]));
                    over.join();
                })
                .start();
        try {
            int thread = threadsPid.get();
            assertThat(new ProcSnapshot(pidCache).startedAfter(mark))
                    .extracting(Stat::pid)
                    .contains((int) child.pid())
                    .doesNotContain(thread);
        } finally {
            over.complete(null);
            child.destroy();
        }
    }

    @Test
    void pidsAfterAnOldMarkMayHaveWrapped() {
        var pidCache = new PidCache();
        pidCache.follow(MARK);
        assertThat(pidCache.isWorthProbing(MARK, MARK.pid() + 1)).isFalse();
    }

    @Test
    void aSecondSearchFindsWhatStartedSinceTheFirst() throws IOException {
        var pidCache = new PidCache();
        ProcessId self = new ProcSnapshot()
                .stat((int) ProcessHandle.current().pid())
                .orElseThrow()
                .id();
        assertThat(new ProcSnapshot(pidCache).startedAfter(self))
                .extracting(Stat::id)
                .doesNotContain(self);
        Process child = new ProcessBuilder("cat").start();
        try {
            assertThat(new ProcSnapshot(pidCache).startedAfter(self))
                    .extracting(Stat::pid)
                    .contains((int) child.pid());
            assertThat(new ProcSnapshot(pidCache).startedAfter(new ProcessId(0, 0)))
                    .extracting(Stat::id)
                    .contains(self);
        } finally {
            child.destroy();
        }
    }
}
