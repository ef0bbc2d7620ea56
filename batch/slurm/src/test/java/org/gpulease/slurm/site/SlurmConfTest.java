package org.gpulease.slurm.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.gpulease.lease.Capability;
import org.gpulease.lease.Gpu;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

public class SlurmConfTest {
    /** Indices 0 to 3 have the minors 2, 3, 0 and 1. */
    public static final List<Gpu> GPUS = IntStream.range(0, 4)
            .mapToObj(index -> gpu(index, (index + 2) % 4, "Tesla V100-SXM2-16GB"))
            .toList();

    @TempDir
    Path dir;

    public static Gpu gpu(int index, int minor, String name) {
        return new Gpu(index, "GPU-" + index, minor, name, 1L << 34, new Capability(7, 0));
    }

    SlurmConf read(String slurmConf, String gresConf) throws IOException {
        Files.writeString(dir.resolve("gres.conf"), gresConf);
        return SlurmConf.read(Files.writeString(dir.resolve("slurm.conf"), slurmConf), "n02.example.org");
    }

    static String order(SlurmConf conf) {
        return Gpu.indices(conf.gres().orElseThrow().inSlurmsOrder(GPUS).stream()
                .flatMap(Optional::stream)
                .toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            gpu:4           | Name=gpu File=/dev/nvidia[0-3]                                                | 2,3,0,1
            gpu:v100:4      | Name=gpu Type=V100 File=/dev/nvidia[2-3];Name=gpu Type=v100 File=/dev/nvidia[0,1] | 0,1,2,3
            gpu:b:1,gpu:a:2 | Name=gpu Type=a File=/dev/nvidia[2-3];Name=gpu Type=b File=/dev/nvidia0       | 2,0,1
            gpu:2           | Name=gpu File=/dev/nvidia[0-3]                                                | 2,3
            gpu             | NodeName=n01 Name=gpu File=/dev/nvidia0;NodeName=n[02] Name=gpu File=/dev/nvidia1 | 3
            gpu:4           | AutoDetect=nvml                                                               | 0,1,2,3
            gpu:4           | AutoDetect=nvidia                                                             | 2,3,0,1
            gpu:2           | AutoDetect=nvidia;Name=gpu File=/dev/nvidia2;Name=gpu File=/dev/nvidia1       | 3,0
            gpu:3           | AutoDetect=nvidia;Name=gpu File=/dev/nvidia0;Name=gpu File=/dev/nvidia1 Links=0,-1,0;Name=gpu File=/dev/nvidia2 Links=-1,0,0 | 0,3,2
            gpu:2           | AutoDetect=nvml;Name=gpu File=/dev/nvidia[1-2]                                | 0,3
            gpu:2           | NodeName=n02 AutoDetect=off Name=gpu File=/dev/nvidia[1-2];AutoDetect=nvml    | 3,0
            """)
    void slurmsNumbersFollowTheTypesAndThenTheLines(String declared, String lines, String indices) throws IOException {
        assertThat(order(read("NodeName=n[01-03] Gres=" + declared, lines.replace(';', '\n'))))
                .isEqualTo(indices);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            gpu:4,shard:8 | Name=gpu File=/dev/nvidia[0-3]        | share them
            gpu:2         | Name=gpu File=/dev/dri/renderD[128-129] | File=/dev/nvidiaN
            gpu:2         | AutoDetect=rsmi                       | File=/dev/nvidiaN
            """)
    void sharedAndForeignGpusAreLeftToSlurm(String declared, String line, String reason) throws IOException {
        assertThat(read("NodeName=n02 Gres=" + declared, line)
                        .gres()
                        .orElseThrow()
                        .unsupported(GPUS)
                        .orElseThrow())
                .contains(reason);
    }

    @Test
    void aFileAsAdminsWriteItReadsLikeACleanOne() throws IOException {
        Files.createDirectories(dir.resolve("nodes.d"));
        Files.writeString(
                dir.resolve("nodes.d/lab.conf"),
                "nodename=DEFAULT gres=\"gpu:2\"\r\n\r\n  NODENAME = gpu[1-2] \\\r\n\tNodeHostname=n[01-02] # Gres=gpu:9\r\n");
        Files.writeString(dir.resolve("cgroup.conf"), "constraindevices=YES");

        SlurmConf conf = read(
                "\uFEFFClusterName=Lab\r\nTaskPlugin=task/affinity,task/cgroup\r\ninclude nodes.d/%c.conf\r\n",
                "name=GPU \\\n file=/dev/nvidia[0-1]\r\n");

        assertThat(conf.node()).isEqualTo("gpu2");
        assertThat(conf.constrainsDevices()).isTrue();
        assertThat(order(conf)).isEqualTo("2,3");
    }

    @ParameterizedTest
    @CsvSource({
        "Alloc, true",
        "contain, true",
        "X11, true",
        "RunInJob, true",
        "'NoHold,ForceRequeueOnFail', true",
        "Serial, false"
    })
    void someFlagsImplyAlloc(String flags, boolean atAllocation) throws IOException {
        assertThat(read("PrologFlags=" + flags, "").runsPrologsAtAllocation()).isEqualTo(atAllocation);
    }

    @Test
    void aCommentInUtf8RunsToTheEndOfItsLine() throws IOException {
        SlurmConf conf = read("# Åsa: Prolog=/old\nEpilog=/new # 配置 Epilog=/old\n", "");

        assertThat(conf.lines().all("prolog")).isEmpty();
        assertThat(conf.lines().all("epilog")).containsExactly("/new");
    }

    @Test
    void aNodeWithoutGresHasNoGpus() throws IOException {
        assertThat(read("NodeName=n01 Gres=gpu:4\nNodeName=n02 Gres=nic:1", "AutoDetect=nvml")
                        .gres())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "Include slurm.conf, includes itself",
        "NodeName=n[1-x], is not a name or a series of names",
        "NodeName=n[1-2, is not a name or a series of names",
        "NodeName=n[0-999999999], has over"
    })
    void aBrokenFileNamesItsFault(String text, String fault) {
        assertThatThrownBy(() -> read(text, "")).hasMessageContaining(fault);
    }
}
