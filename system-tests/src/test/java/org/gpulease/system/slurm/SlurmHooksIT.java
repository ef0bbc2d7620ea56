package org.gpulease.system.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The hooks by themselves, in cases that the test cluster does not give. */
class SlurmHooksIT {
    @Test
    void aJobWithAmdGpusIsLeftAlone() {
        try (var node = new TestNode(1)) {
            assertThat(taskProlog(node).succeed()).contains("export CUDA_VISIBLE_DEVICES=-1");
            assertThat(taskProlog(node).env("ROCR_VISIBLE_DEVICES", 0).succeed())
                    .isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"prolog", "epilog"})
    void aHookWhoseComplaintNobodyReadsStillSucceeds(String hook) {
        assumeTrue(Launch.ROOT);
        try (var node = new TestNode(1).start()) {
            String call = "SLURM_JOB_ID=7 SLURM_JOB_GPUS=0 " + Tree.HOME.resolve("libexec/slurm/" + hook);

            assertThat(node.bash(call).run().err()).contains("gpulease: ");
            assertThat(node.bash("exec 7> >(:); wait $!; " + call + " 2>&7")
                            .run()
                            .status())
                    .isZero();
        }
    }

    private static Launch taskProlog(TestNode node) {
        return node.user(Tree.HOME.resolve("libexec/slurm/task-prolog")).env("SLURM_JOB_ID", 7);
    }
}
