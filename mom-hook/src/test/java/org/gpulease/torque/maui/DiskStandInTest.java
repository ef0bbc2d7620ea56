package org.gpulease.torque.maui;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.gpulease.api.config.ImpliedGpus;
import org.gpulease.torque.request.GpuRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiskStandInTest {
    private static long fileMb(String nodes, String gres) {
        GpuRequest request = GpuRequest.read(Map.of("nodes", nodes, "gres", gres), "batch", ImpliedGpus.NONE);
        return Long.parseLong(DiskStandIn.file(request).replace("mb", ""));
    }

    @ParameterizedTest
    @CsvSource({
        "1:ppn=4:gpus=1, '', 250000",
        "2:ppn=2:gpus=2, '', 1000000",
        "1:ppn=3:gpus=1, '', 333333",
        "1:gpus=8, '', 8000000",
        "2:ppn=4, gpu:2, 500000",
        "n1:ppn=2:gpus=1+n2:gpus=3, '', 500000",
        "n1:gpus=2+n2, '', 0"
    })
    void mauiKeepsOnlyTheGpusPerTask(String nodes, String gres, int seen) {
        long megabytes = fileMb(nodes, gres);
        assertThat((int) megabytes).isEqualTo(seen);
        assertThat(megabytes).as("the job's file-size limit").isGreaterThanOrEqualTo(1L << 32);
    }

    @Test
    void aChunkFitsExactlyWhenItsGpusAreFree() {
        for (int ppn = 1; ppn <= 256; ppn++) {
            for (int gpus = 1; gpus <= 16; gpus++) {
                long needed = (long) ppn * (int) fileMb("1:ppn=" + ppn + ":gpus=" + gpus, "");
                assertThat(needed)
                        .isLessThanOrEqualTo(DiskStandIn.totalMb(DiskStandIn.size(new GpuCount(gpus, 0))))
                        .isGreaterThan(DiskStandIn.totalMb(DiskStandIn.size(new GpuCount(gpus - 1, 0))));
            }
        }
    }

    @Test
    void aFullNodeKeepsRoomForCpuJobsFiles() {
        assertThat(DiskStandIn.size(new GpuCount(4, 0))).isEqualTo("500000mb:4500000mb");
    }

    @Test
    void readsItsOwnSizeAndNotARealDisks() {
        assertThat(DiskStandIn.capacity(DiskStandIn.size(new GpuCount(8, 3)))).contains(new GpuCount(8, 3));
        assertThat(DiskStandIn.capacity("1500000000kb:2048000000kb")).isEmpty();
        assertThat(DiskStandIn.totalMb("1500000000kb:2048000000kb")).isEqualTo(2_000_000);
        assertThat(DiskStandIn.capacity("? 15201")).isEmpty();
    }
}
