package org.gpulease.gpufile;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GpuFileTest {
    @TempDir
    Path dir;

    private GpuFile read(String text) throws IOException {
        return GpuFile.read(Files.writeString(dir.resolve("gpus"), text));
    }

    @Test
    void writesHostsAndIndicesInTheGivenOrder() {
        var shares = new LinkedHashMap<String, List<Integer>>();
        shares.put("n10", List.of(3, 2));
        shares.put("cpu1", List.of());
        shares.put("N1.example", List.of(0));

        assertThat(GpuFile.of(shares).text()).isEqualTo("n10-gpu3\nn10-gpu2\nN1.example-gpu0\n");
    }

    @Test
    void writesNothingThatItCouldNotRead() {
        assertThatThrownBy(() -> GpuFile.of(Map.of("n1\nn2", List.of(0))))
                .isInstanceOf(GpuFileException.class)
                .hasMessageContaining("n1?n2");
        assertThatThrownBy(() -> GpuFile.of(Map.of("n1", List.of(-1)))).isInstanceOf(GpuFileException.class);
    }

    @Test
    void groupsInterleavedHosts() throws IOException {
        assertThat(read("n2-gpu1\nn1-gpu12\nn2-gpu0\n").indicesByHost())
                .containsExactly(entry("n2", List.of(1, 0)), entry("n1", List.of(12)));
    }

    @Test
    void cutsAtTheLastMark() throws IOException {
        assertThat(read("gpu-2-16-gpu1\nlab-gpu01-gpu3\n").indicesByHost())
                .containsExactly(entry("gpu-2-16", List.of(1)), entry("lab-gpu01", List.of(3)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "n1-gpu0\nn1-gpu1",
                "\uFEFFn1-gpu0\r\nn1-gpu1\r\n",
                "n1-gpu0\rn1-gpu1\r",
                "\n  n1-gpu0\t\n \n\nn1-gpu1\u00A0\n\n",
                "n1-GPU0\nN1-Gpu01\n",
                "n1-gpu0\nn1-gpu1\nn1-gpu0\n"
            })
    void readsAnUntidyFileLikeACleanOne(String text) throws IOException {
        assertThat(read(text).text()).isEqualTo("n1-gpu0\nn1-gpu1\n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "n1",
                "n1-gpu",
                "-gpu0",
                "n1-gpu-1",
                "n1-gpu+1",
                "n1-gpu/0",
                "n1-gpu0 n1-gpu1",
                "n1-gpu0,1",
                "# n1-gpu0",
                "-oProxyCommand-gpu0",
                "$(id)-gpu0",
                "n1-gpu\u0663",
                "\u0130\u0130\u0130\u0130\u0130\u0130\u0130-gpu0",
                "n1-gpu99999999999"
            })
    void namesAMalformedLine(String line) {
        assertThatThrownBy(() -> read("n1-gpu0\r\n\r\n" + line + "\r\n"))
                .isInstanceOf(GpuFileException.class)
                .hasMessageContainingAll("line 3", "'" + line + "'", "HOST-gpuN");
    }

    @Test
    void showsALineShortAndHarmless() {
        assertThatThrownBy(() -> read("\u001B[2J" + "x".repeat(100_000)))
                .message()
                .contains("'?[2Jxxx")
                .hasSizeLessThan(400);
    }

    @Test
    void saysWhyThereAreNoGpus() {
        assertThatThrownBy(() -> read(" \n")).hasMessageContaining("lists no GPU");
        assertThatThrownBy(() -> GpuFile.read(dir.resolve("none"))).hasMessageContaining("does not exist");
        assertThatThrownBy(() -> GpuFile.read(dir)).hasMessageContaining("Is a directory");
        assertThatThrownBy(() -> GpuFile.read(Files.writeString(dir.resolve("wide"), "n1-gpu0\n", UTF_16)))
                .hasMessageContaining("save it as UTF-8");
    }

    @Test
    void readsUpToTheLimitAndNoFurther() throws IOException {
        String full = "n1-gpu0\n".repeat(2 << 20);

        assertThat(read(full).text()).isEqualTo("n1-gpu0\n");
        assertThatThrownBy(() -> read(full + "\n")).hasMessageContaining("16 MiB");
        assertThatThrownBy(() -> GpuFile.read(Path.of("/dev/zero"))).hasMessageContaining("16 MiB");
    }
}
