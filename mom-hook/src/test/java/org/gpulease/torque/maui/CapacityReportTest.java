package org.gpulease.torque.maui;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.gpulease.api.config.Settings;
import org.gpulease.fixtures.FakeProgram;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CapacityReportTest {
    @TempDir
    Path dir;

    private CapacityReport report;

    @BeforeEach
    void installMomctl() throws IOException {
        Files.createDirectory(dir.resolve("mom_priv"));
        momctl("cd " + dir + "; cat capacity >>pushed; echo \"$@\" >>calls; echo 'Last Msg To Server:  3 seconds'");
        var settings = new Settings();
        settings.runDir = dir;
        settings.torqueHome = Optional.of(dir);
        settings.torqueBin = Optional.of(dir);
        report = new CapacityReport(settings);
    }

    private void momctl(String script) throws IOException {
        FakeProgram.write(dir.resolve("momctl"), script);
    }

    private void configure(String text) throws IOException {
        Files.writeString(dir.resolve("mom_priv/config"), text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpulease !/opt/capacity\n", "$logevent 255\r\n \tGPUlease\t!/opt/capacity"})
    void writesTheFiguresBeforeItPushes(String config) throws IOException {
        configure(config);
        report.report(4, 3);
        assertThat(Files.readAllLines(dir.resolve("pushed")))
                .containsOnly("1 " + ProcessHandle.current().pid() + " 3500000mb:4500000mb 500000mb:4500000mb");
    }

    @ParameterizedTest
    @CsvSource({"'', 45", "'$Status_Update_Time  20 # seconds', 20", "'#$status_update_time 20', 45"})
    void putsTheSitesIntervalBack(String line, String seconds) throws IOException {
        configure("gpulease !/opt/capacity\r\n" + line + "\r\n");
        report.report(4, 3);
        assertThat(Files.readAllLines(dir.resolve("calls")))
                .endsWith("-q status_update_time=1", "-q status_update_time=" + seconds);
    }

    @Test
    void waitsOutTheSecondInWhichTheMomHasAlreadyReported() throws IOException {
        configure("gpulease !/opt/capacity\n");
        momctl("date +%s >>" + dir + "/times; echo 'Last Msg To Server:     0 seconds'");
        report.report(4, 3);
        List<String> times = Files.readAllLines(dir.resolve("times"));
        assertThat(times.get(1)).isGreaterThan(times.get(0));
    }

    @Test
    void doesNothingWhereNoMomAsks() throws IOException {
        report.report(4, 4);
        configure("$job_starter /opt/gpulease/libexec/torque/job-starter\n#gpulease !/opt/capacity\n");
        report.report(4, 3);
        assertThat(dir.resolve("capacity")).doesNotExist();
        assertThat(dir.resolve("pushed")).doesNotExist();
    }

    @Test
    void aMomThatIsDownGetsTheFiguresWhenItReturns() throws IOException {
        configure("gpulease !/opt/capacity\n");
        momctl("exit 1");
        report.report(4, 1);
        assertThat(dir.resolve("capacity")).content().contains(" 1500000mb:4500000mb ");
    }
}
