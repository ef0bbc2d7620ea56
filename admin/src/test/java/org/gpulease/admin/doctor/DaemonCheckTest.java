package org.gpulease.admin.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.gpulease.fixtures.FakeProgram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DaemonCheckTest {
    @Test
    void aDaemonFromBeforeAnUpgradeIsToBeRestarted(@TempDir Path tree) throws IOException {
        FakeProgram.write(tree.resolve("bin/gpulease"), "[ $1 = --version ] && echo gpulease 0.0.9 || echo {}");

        assertThat(new DaemonCheck(tree, tree).answer(Optional::empty))
                .singleElement()
                .satisfies(finding -> {
                    assertThat(finding.text()).startsWith("the daemon is gpulease 0.0.9, but");
                    assertThat(finding.remedy()).contains("restart");
                });
    }
}
