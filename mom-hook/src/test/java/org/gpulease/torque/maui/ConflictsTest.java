package org.gpulease.torque.maui;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.gpulease.batch.doctor.Finding;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConflictsTest {
    private static final String SOUND = "SERVERHOST head\nJOBNODEMATCHPOLICY EXACTNODE\n";

    @TempDir
    Path dir;

    private List<Finding> inMaui(String text) throws IOException {
        return Conflicts.inMaui(Files.writeString(dir.resolve("maui.cfg"), text));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NODEAVAILABILITYPOLICY DEDICATED                | really free      | true
            NODEAVAILABILITYPOLICY COMBINED UTILIZED:DISK   | just given out   | true
            NODEAVAILABILITYPOLICY[0] DEDICATED:DISK        | really free      | true
            DISKWEIGHT 1                                    | swamps           | true
            NODECFG[n1] FEATURES=gpus=1:gpus=2              | before its GPUs  | true
            PEWEIGHT 10                                     | equivalents      | false
            USERCFG[DEFAULT] MAXJOB=4 MAXPE=16              | may block        | false
            MAXPEPERUSERCOUNT 16                            | may block        | false
            FSPOLICY DEDICATEDPES                           | equivalents      | false
            NODECFG[DEFAULT] PRIORITYF='ADISK - LOAD'       | million for each | false
            """)
    void namesAMauiSettingWithItsPlace(String line, String effect, boolean isGrave) throws IOException {
        assertThat(inMaui(SOUND + line + "\n")).singleElement().satisfies(conflict -> {
            assertThat(conflict.text())
                    .startsWith(line + " (" + dir.resolve("maui.cfg") + ":3): ")
                    .contains(effect);
            assertThat(conflict.level()).isEqualTo(isGrave ? Finding.Level.FAIL : Finding.Level.WARN);
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "NODEAVAILABILITYPOLICY DEDICATED COMBINED:DISK",
                "NODEAVAILABILITYPOLICY DEDICATED:PROC UTILIZED:MEM",
                "DISKWEIGHT 5\nDISKWEIGHT 0",
                "DISKWEIGHT 5\nPEWEIGHT 5\nRESWEIGHT 0",
                "# DISKWEIGHT 5",
                "PEWEIGHT 0 # was 5",
                "  DISKWEIGHT 5",
                "diskweight 5",
                "USERCFG[DEFAULT] MAXPROC=16 MAXPS=100",
                "FSPOLICY DEDICATEDPS",
                "DEFERTIME 0",
                "BACKFILLPOLICY NONE\nDEFERTIME 00:10:00"
            })
    void leavesAloneWhatIsHarmlessOrThatMauiOverlooks(String lines) throws IOException {
        assertThat(inMaui(SOUND + lines + "\n")).isEmpty();
    }

    @Test
    void readsALineWithUtf8InIt() throws IOException {
        assertThat(inMaui(SOUND + "USERCFG[DEFAULT] ADEF=Åbo MAXPE=16\n")).hasSize(1);
    }

    @Test
    void namesNoDeferralWithoutBackfill() throws IOException {
        assertThat(inMaui(SOUND + "BACKFILLPOLICY NONE\nDEFERTIME 00:00:00\n"))
                .singleElement()
                .asString()
                .contains("DEFERTIME 00:00:00", "blocks CPU jobs");
    }

    @Test
    void namesThePackingOfChunks() throws IOException {
        assertThat(inMaui("SERVERHOST head\n")).singleElement().asString().contains("JOBNODEMATCHPOLICY EXACTNODE");
    }

    @Test
    void followsIncludesWithinIncludes() throws IOException {
        Files.writeString(dir.resolve("site.cfg"), "#INCLUDE weights.cfg\n");
        Files.writeString(dir.resolve("weights.cfg"), "DISKWEIGHT 1\n#INCLUDE ./site.cfg\n");
        assertThat(inMaui(SOUND + "#INCLUDE site.cfg\n"))
                .singleElement()
                .asString()
                .contains("weights.cfg:1", "swamps");
    }

    @Test
    void readsTheFileAsAdminsSaveIt() throws IOException {
        Files.writeString(dir.resolve("limits.cfg"), "\nPEWEIGHT 3");
        String text = """
                JOBNODEMATCHPOLICY\tEXACTNODE\s

                #INCLUDE limits.cfg
                  USERCFG[bob] MAXJOB=2 \\
                \tMAXPE=8
                DISKWEIGHT\t\t2\t# big jobs first
                """.replace("\n", "\r\n");
        assertThat(inMaui(text))
                .extracting(conflict -> conflict.text().split(": ", 2)[0].replace(dir + "/", ""))
                .containsExactlyInAnyOrder(
                        "USERCFG[bob] MAXJOB=2 MAXPE=8 (maui.cfg:4)",
                        "DISKWEIGHT 2 (maui.cfg:6)",
                        "PEWEIGHT 3 (limits.cfg:2)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "set server scheduling = False"})
    void namesAServerThatDoesNotWakeMaui(String printed) {
        assertThat(Conflicts.inServer(printed))
                .extracting(Finding::remedy)
                .containsExactly("qmgr -c 'set server scheduling = true'");
    }

    @Test
    void namesFileLimitsOfServerAndQueues() {
        List<Finding> found = Conflicts.inServer("""
                create queue batch
                set server scheduling = True
                set queue batch resources_max.file = 2tb
                set queue batch resources_default.walltime = 00:10:00
                set queue big resources_default.file = 1tb
                set server resources_default.file = 100gb
                """);
        assertThat(found)
                .extracting(Finding::remedy)
                .containsExactly(
                        "qmgr -c 'unset queue batch resources_max.file'",
                        "qmgr -c 'unset queue big resources_default.file'",
                        "qmgr -c 'unset server resources_default.file'");
        assertThat(found)
                .extracting(Finding::level)
                .containsExactly(Finding.Level.WARN, Finding.Level.FAIL, Finding.Level.WARN);
        assertThat(found.get(2).text()).contains("beyond 4, each");
    }
}
