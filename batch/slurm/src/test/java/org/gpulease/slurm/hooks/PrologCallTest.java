package org.gpulease.slurm.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.gpulease.lease.ComputeMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrologCallTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mode=default                     | default           | 0
            a; GPU_MODE = Exclusive-Process. | exclusive_process | 0
            gpu-mode=shared                  | default           | 0
            mode=train io-mode=default       | none              | 0
            gpu-mode=prohibited              | none              | 1
            """)
    void aCommentMayAskForAMode(String comment, String mode, int complaints) {
        PrologCall call = PrologCall.of(List.of(
                "SLURM_JOB_ID=7",
                "SLURM_JOB_USER=ann",
                "SLURMD_NODENAME=n1",
                "SLURM_JOB_GPUS=0",
                "SLURM_JOB_COMMENT=" + comment));
        List<String> heard = new ArrayList<>();

        assertThat(call.mode(heard::add).map(ComputeMode::toString).orElse("none"))
                .isEqualTo(mode);
        assertThat(heard).hasSize(complaints);
    }
}
