package org.gpulease.slurm.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.gpulease.slurm.site.SlurmConf;
import org.gpulease.slurm.site.SlurmConfTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SlurmChecksTest {
    @Test
    void doctorNamesAGresConfThatDoesNotFitTheDriver(@TempDir Path dir) throws IOException {
        Files.writeString(dir.resolve("gres.conf"), "Name=gpu File=/dev/nvidia[1-4]");
        SlurmConf conf = SlurmConf.read(Files.writeString(dir.resolve("slurm.conf"), "NodeName=n02 Gres=gpu:4"), "n02");

        assertThat(SlurmChecks.gres(conf, SlurmConfTest.GPUS).get(0).text())
                .isEqualTo("Slurm has 4 GPUs here, and 3 of gres.conf's are the driver's");
    }
}
