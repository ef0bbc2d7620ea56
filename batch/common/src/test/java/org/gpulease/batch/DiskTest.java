package org.gpulease.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskTest {
    @Test
    void aKilledRunsDraftGoesAndAnotherHostsStays(@TempDir Path dir) throws IOException {
        String host = Disk.read(Path.of("/proc/sys/kernel/hostname")).strip();
        Files.writeString(dir.resolve(".gpulease-draft." + host), "half");
        Path others = Files.writeString(dir.resolve(".gpulease-draft.not-" + host), "theirs");
        Path file = dir.resolve("slurm.conf");

        Disk.edit(file, "ours");

        assertThat(Disk.list(dir)).containsExactly(others, file);
        assertThat(file).hasContent("ours");
    }
}
