package org.gpulease.system.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;

/** The TaskProlog by itself, given what Slurm gives it on nodes that the test cluster lacks. */
class TaskPrologIT {
    @Test
    void aJobWithAmdGpusIsLeftAlone() {
        try (var node = new TestNode(1)) {
            assertThat(taskProlog(node).succeed()).contains("export CUDA_VISIBLE_DEVICES=-1");
            assertThat(taskProlog(node).env("ROCR_VISIBLE_DEVICES", 0).succeed())
                    .isEmpty();
        }
    }

    private static Launch taskProlog(TestNode node) {
        return node.user(Tree.HOME.resolve("libexec/slurm/task-prolog")).env("SLURM_JOB_ID", 7);
    }
}
