package org.gpulease.admin.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.gpulease.batch.Programs;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.fixtures.FakeProgram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelinuxCheckTest {
    private static final String DENIAL = "type=AVC msg=audit(1.2:3): avc:  denied  { write } for  pid=9 comm=\"socat\""
            + " name=\"%s\" scontext=system_u:system_r:init_t:s0 tclass=sock_file permissive=%d";

    @TempDir
    Path dir;

    private Finding check(String enforce, String ausearch) throws IOException {
        FakeProgram.write(dir.resolve("ausearch"), ausearch);
        var commands = new Programs(Optional.of(dir));
        return new SelinuxCheck(Files.writeString(dir.resolve("enforce"), enforce), commands, Path.of("/opt/g"))
                .run()
                .get(0);
    }

    @ParameterizedTest
    @CsvSource({
        "1, gpuleased.sock, 0, FAIL",
        "0, gpuleased.sock, 0, OK",
        "1, gpuleased.sock, 1, OK",
        "1, other.sock, 0, OK"
    })
    void failsOnlyOnAnEnforcedDenialOfOurs(String enforce, String name, int permissive, Finding.Level level)
            throws IOException {
        Finding finding = check(enforce, "echo '" + DENIAL.formatted(name, permissive) + "'");
        assertThat(finding.level()).isEqualTo(level);
        assertThat(finding.text().contains("denied  { write }")).isEqualTo(level == Finding.Level.FAIL);
    }

    @Test
    void tellsAnEmptyLogFromOneThatCannotBeRead() throws IOException {
        assertThat(check("1", "exit 1").level()).isEqualTo(Finding.Level.OK);
        assertThat(check("1", "echo '<no matches>' >&2; exit 1").level()).isEqualTo(Finding.Level.OK);
        assertThat(check("1", "echo 'Error opening log' >&2; exit 1").level()).isEqualTo(Finding.Level.WARN);
    }
}
