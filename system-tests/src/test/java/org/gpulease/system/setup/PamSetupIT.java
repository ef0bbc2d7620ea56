package org.gpulease.system.setup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.gpulease.system.harness.Snapshot;
import org.gpulease.system.harness.Sshd;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What setup, its undoing and doctor do with the PAM files of sshd and rshd, in a private /etc/pam.d. */
class PamSetupIT {
    private static final String RSH = "# rsh\r\n\nauth required pam_rhosts.so\nsession optional pam_systemd.so";

    private final Site site = new Site();
    private final String line = Sshd.hookLine(Sshd.HOOK, site.node.runDir());

    @AfterEach
    void close() {
        site.close();
    }

    private List<String> pamFiles() {
        return Snapshot.of(site.node.host(), "/etc/pam.d");
    }

    private List<String> doctor() {
        return site.node
                .admin("gpuleased", "doctor", "--config", site.config)
                .env(site.node.gpus().environment())
                .run()
                .out()
                .replaceAll("\n +fix:", " | fix:")
                .replaceAll(" +", " ")
                .lines()
                .filter(finding -> finding.matches("\\w+ ssh .*"))
                .toList();
    }

    @Test
    void theHookIsAddedOnceAndTakenOutByteForByte() {
        Sshd.write(site.node, "/etc/pam.d/sshd", Sshd.pamFile(""));
        Sshd.write(site.node, "/etc/pam.d/rsh", RSH);
        Sshd.write(site.node, "/etc/ssh/sshd_config", "UsePAM no\n");
        site.shell("chmod 640 /etc/pam.d/rsh");
        List<String> before = pamFiles();

        assertThat(site.setup("--dry-run").succeed())
                .contains("+++ /etc/pam.d/sshd\n    +" + line, "+++ /etc/pam.d/rsh\n    +" + line)
                .contains("Note: sshd runs with UsePAM no");
        assertThat(pamFiles()).isEqualTo(before);
        assertThat(doctor())
                .satisfiesExactly(
                        first -> assertThat(first).matches("WARN ssh .*UsePAM no.*fix: set UsePAM yes.*"),
                        second ->
                                assertThat(second).matches("WARN ssh /etc/pam.d/sshd does not .*fix: gpuleased setup"),
                        third -> assertThat(third).startsWith("WARN ssh /etc/pam.d/rsh does not"));

        Sshd.write(site.node, "/etc/ssh/sshd_config", "UsePAM yes\n");
        site.setup().succeed();
        assertThat(site.shell("cat /etc/pam.d/sshd") + "\n").isEqualTo(Sshd.pamFile(line));
        assertThat(site.shell("tail -n 2 /etc/pam.d/rsh") + "\n").isEqualTo("session optional pam_systemd.so\n" + line);
        assertThat(doctor()).containsExactly("ok ssh connections that come from a job join its fence");
        assertThat(site.setup().succeed()).contains("Nothing needs to change.");

        site.setup("--undo").succeed();
        assertThat(pamFiles()).isEqualTo(before);
    }

    @Test
    void aLineThatHasMovedBehindTheUsersEnvironmentIsAFaultThatSetupMends() {
        Sshd.write(site.node, "/etc/pam.d/sshd", Sshd.pamFile("") + line);
        assertThat(doctor()).singleElement().asString().startsWith("FAIL ssh ").contains("after pam_env");
        site.setup().succeed();
        assertThat(site.shell("cat /etc/pam.d/sshd") + "\n").isEqualTo(Sshd.pamFile(line));
    }
}
