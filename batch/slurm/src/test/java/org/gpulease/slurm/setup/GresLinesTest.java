package org.gpulease.slurm.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.gpulease.lease.Gpu;
import org.gpulease.lease.Inventory;
import org.gpulease.lease.Topology;
import org.gpulease.slurm.site.SlurmConfTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GresLinesTest {
    @TempDir
    Path sysfs;

    /** Two sockets of two cores with two threads, which the kernel numbers in turns. */
    CpuSockets sockets() throws IOException {
        Files.writeString(sysfs.resolve("online"), "0-7\n");
        for (int cpu = 0; cpu < 8; cpu++) {
            Path topology = Files.createDirectories(sysfs.resolve("cpu" + cpu + "/topology"));
            Files.writeString(topology.resolve("physical_package_id"), cpu % 2 + "\n");
            Files.writeString(topology.resolve("thread_siblings_list"), cpu % 4 + "," + (cpu % 4 + 4) + "\n");
        }
        return CpuSockets.read(sysfs);
    }

    @Test
    void linesAreInPciOrderWithMinorsSlurmsCoresAndLinks() throws IOException {
        List<Gpu> gpus = List.of(
                SlurmConfTest.gpu(0, 2, "Tesla V100-SXM2-16GB"),
                SlurmConfTest.gpu(1, 0, "Tesla T4"),
                SlurmConfTest.gpu(2, 1, "Tesla V100-SXM2-16GB"));
        var topology = new Topology(
                Map.of(0, Map.of(1, Topology.PciRoute.PIX.scoreWith(0), 2, Topology.PciRoute.SYS.scoreWith(2))),
                Map.of(0, Set.of(0, 4), 2, Set.of(1, 3, 5, 7)));

        assertThat(GresLines.lines(new Inventory(gpus, gpus, topology, Optional.empty()), sockets(), "n1", false))
                .endsWith(
                        "# GresTypes=gpu",
                        "# NodeName=n1 Gres=gpu:v100:2,gpu:t4:1 Features=V100,T4",
                        "Name=gpu Type=v100 File=/dev/nvidia2 Cores=0-1 Links=-1,0,2",
                        "Name=gpu Type=t4 File=/dev/nvidia0 Links=0,-1,0",
                        "Name=gpu Type=v100 File=/dev/nvidia1 Cores=2-3 Links=2,0,-1");
    }

    @Test
    void migIsLeftToSlurmsOwnDetection() {
        var inventory = new Inventory(
                List.of(SlurmConfTest.gpu(0, 0, "A100")),
                List.of(SlurmConfTest.gpu(Gpu.instanceIndex(0, 0), 0, "A100 MIG")),
                Topology.UNKNOWN,
                Optional.empty());

        assertThatThrownBy(() -> GresLines.lines(inventory, sockets(), "n1", false))
                .hasMessageContaining("AutoDetect=nvml");
    }
}
