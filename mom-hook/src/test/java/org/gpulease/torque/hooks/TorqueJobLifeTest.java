package org.gpulease.torque.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.gpulease.api.Job;
import org.gpulease.api.LocalRun;
import org.gpulease.api.config.Settings;
import org.gpulease.lease.ProcessId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Torque's answers to "is this job over?" and "whose is this process?". */
class TorqueJobLifeTest {
    private static final ProcessId LEADER = new ProcessId(50, 7);

    @TempDir
    Path home;

    private Torque torque() {
        var settings = new Settings();
        settings.torqueHome = Optional.of(home);
        return new Torque(settings);
    }

    private LocalRun run(boolean first, boolean seen, int seconds, Optional<ProcessId> atLeadersPid) {
        Job job = torque().presume("7.head", "ann", "n1", Optional.empty()).orElseThrow();
        return new LocalRun(job, first, LEADER, seen, Duration.ofSeconds(seconds), pid -> atLeadersPid);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', useHeadersInDisplayName = true, textBlock = """
            spool   | first | seen  | age | leader lives | over
            has it  | true  | true  | 99  | false        | false
            empty   | true  | true  | 1   | true         | true
            missing | true  | true  | 99  | false        | false
            empty   | false | false | 59  | false        | false
            empty   | false | false | 61  | false        | true
            missing | false | false | 61  | false        | false
            empty   | true  | false | 61  | true         | false
            missing | true  | false | 61  | false        | true
            """)
    void aJobIsOverWhenItsFileHasGone(String spool, boolean first, boolean seen, int age, boolean lives, boolean over)
            throws IOException {
        if (!spool.equals("missing")) {
            Files.createDirectories(home.resolve("mom_priv/jobs"));
        }
        if (spool.equals("has it")) {
            Files.createFile(home.resolve("mom_priv/jobs/7.head.JB"));
        }

        assertThat(torque().isOver(run(first, seen, age, Optional.of(LEADER).filter(leader -> lives))))
                .isEqualTo(over);
    }

    @Test
    void aSessionIsTheJobsUntilItsLeadersPidIsReused() {
        var process = new ProcessId(60, 9);

        assertThat(torque().owns(run(true, true, 1, Optional.of(LEADER)), process, 50))
                .isTrue();
        assertThat(torque().owns(run(true, true, 1, Optional.empty()), process, 50))
                .isTrue();
        assertThat(torque().owns(run(true, true, 1, Optional.of(new ProcessId(50, 8))), process, 50))
                .isFalse();
        assertThat(torque().owns(run(true, true, 1, Optional.of(LEADER)), process, 51))
                .isFalse();
        assertThat(torque().owns(run(false, true, 1, Optional.of(LEADER)), process, 50))
                .isFalse();
    }
}
