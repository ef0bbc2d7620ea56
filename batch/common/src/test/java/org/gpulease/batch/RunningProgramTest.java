package org.gpulease.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunningProgramTest {
    @Test
    void aProcessesNameDoesNotPassForItsUser(@TempDir Path dir) throws IOException {
        Path named = Files.createSymbolicLink(dir.resolve("\rUid: 4242"), Path.of("/bin/bash"));
        Process ours = new ProcessBuilder(named.toString(), "-c", "echo; read").start();
        try {
            assertThat(ours.getInputStream().read()).isEqualTo('\n');
            assertThat(RunningProgram.withPid(ours.pid())).isPresent();
        } finally {
            ours.destroy();
        }
    }
}
