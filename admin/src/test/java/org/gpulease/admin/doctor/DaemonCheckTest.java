package org.gpulease.admin.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DaemonCheckTest {
    @Test
    void aDaemonFromBeforeAnUpgradeIsToBeRestarted(@TempDir Path tree) throws IOException {
        Path command = Files.createDirectory(tree.resolve("bin")).resolve("gpulease");
        Files.writeString(command, "#!/bin/sh\n[ $1 = --version ] && echo gpulease 0.0.9 || echo {}\n");
        assertThat(command.toFile().setExecutable(true)).isTrue();

        assertThat(new DaemonCheck(tree, tree).answer(Optional::empty))
                .singleElement()
                .satisfies(finding -> {
                    assertThat(finding.text()).startsWith("the daemon is gpulease 0.0.9, but");
                    assertThat(finding.remedy()).contains("restart");
                });
    }
}
