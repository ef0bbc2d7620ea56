package org.gpulease.batch.generate;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuModelTest {
    @ParameterizedTest
    @CsvSource({
        "Tesla V100-SXM2-16GB, V100",
        "Tesla V100S-PCIE-32GB, V100S",
        "Tesla K20Xm, K20Xm",
        "NVIDIA A100 80GB PCIe, A100",
        "NVIDIA A10G, A10G",
        "NVIDIA A100-SXM4-40GB MIG 1g.5gb, A100",
        "NVIDIA H100 80GB HBM3, H100",
        "NVIDIA GH200 144G HBM3e, GH200",
        "NVIDIA GB300, GB300",
        "GeForce GTX 1080, GTX1080",
        "GeForce GTX 1080 Ti, GTX1080Ti",
        "Quadro RTX 8000, RTX8000",
        "NVIDIA RTX 6000 Ada Generation, RTX6000Ada",
        "TITAN X (Pascal), TITANXPascal",
        "GeForce 940MX, GPU940MX",
        "'', GPU"
    })
    void isOneWordThatStartsWithALetter(String name, String word) {
        assertThat(GpuModel.of(name)).isEqualTo(word);
    }
}
