package org.gpulease.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.gpulease.lease.ComputeMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobDetailsTest {
    @Test
    void aJobsOwnNodesAreReadWhateverItsTextsSay() {
        JobDetails job = JobDetails.parse("7", """
                JobId=70 ArrayJobId=7 ArrayTaskId=1 JobName=other
                   UserId=ann(1000) GroupId=ann(1000) MCS_label=N/A
                     Nodes=n9 CPU_IDs=0 Mem=0 GRES=gpu:1(IDX:0)
                   MinCPUsNode=1

                JobId=7 ArrayJobId=7 ArrayTaskId=2 JobName=two words
                   UserId=ann(1000) GroupId=ann(1000) MCS_label=N/A
                   JOB_GRES=gpu:7
                     Nodes=n[08-09] CPU_IDs=0-1,4 Mem=0 GRES=gpu:t4:1(IDX:3),nic:1(IDX:1),gpu:v100:2(IDX:0,2)
                     Nodes=m1 CPU_IDs=5 Mem=0 GRES=
                   MinCPUsNode=1
                   Comment=x
                     Nodes=elsewhere CPU_IDs=0 Mem=0 GRES=gpu:1(IDX:0)
                """);

        var three = new JobDetails.Part(3, List.of(0, 2, 3));
        assertThat(job)
                .isEqualTo(new JobDetails(
                        "two words",
                        "ann",
                        Map.of("n08", three, "n09", three, "m1", new JobDetails.Part(1, List.of()))));
        assertThat(job.parts().keySet()).containsExactly("n08", "n09", "m1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"HetJobIdSet=7-8", "SLUID=s5K1KKYAYG5D00", "SLUID=s5K1KKYAYG5D00\n   HetJobIdSet=7-8"})
    void slurmsLinesAfterTheNameAreNoPartOfIt(String lines) {
        JobDetails job = JobDetails.parse("7", """
                JobId=7 JobName=a=b c
                   %s
                   UserId=ann(1000) GroupId=ann(1000) MCS_label=N/A
                     Nodes=n9 CPU_IDs=0 Mem=0 GRES=gpu:1(IDX:0)
                """.formatted(lines));

        assertThat(job.name()).isEqualTo("a=b c");
    }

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
