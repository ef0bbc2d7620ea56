package org.gpulease.slurm.site;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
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

        var three = new JobDetails.NodeShare(3, List.of(0, 2, 3));
        assertThat(job)
                .isEqualTo(new JobDetails(
                        "two words",
                        "ann",
                        Map.of("n08", three, "n09", three, "m1", new JobDetails.NodeShare(1, List.of()))));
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
}
