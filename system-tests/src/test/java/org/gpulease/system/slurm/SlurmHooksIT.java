package org.gpulease.system.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.StandIn;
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

    /**
     * Slurm finds a task's processes in that very cgroup, and removes it when they have ended. It will not use cgroup v2 on
     * a machine that also has v1, so a shell stands for slurmstepd.
     */
    @Test
    void onCgroupV2ATaskIsFencedInSlurmsOwnCgroup() {
        try (var cluster = new FencedCluster(FencedCluster.Cgroups.V2, "n1").start()) {
            TestNode node = cluster.node("n1");
            node.admin(Tree.HOME.resolve("libexec/slurm/prolog"))
                    .env("SLURM_JOB_ID", 7)
                    .env("SLURM_JOB_GPUS", 2)
                    .env("SLURM_JOB_USER", Launch.USER)
                    .succeed();
            String task = """
                    eval "$(%s)"
                    echo $CUDA_VISIBLE_DEVICES $(env -i /run/cuda-app -c) $(sed -n 's/^0::.*job_7//p' /proc/self/cgroup)
                    read -r
                    env -i GPULEASE_RUN_DIR=$GPULEASE_RUN_DIR PATH=$PATH gpulease run -- /run/cuda-app
                    """.formatted(Tree.HOME.resolve("libexec/slurm/task-prolog"));
            String stepd = """
                    cd $(findmnt -fnt cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)
                    mkdir -p job_7/step_0/user/task_0
                    (echo 0 >job_7/step_0/user/task_0/cgroup.procs; exec setpriv --reuid=$0 bash -c "$1")
                    rmdir -p job_7/step_0/user/task_0
                    exit
                    """;
            Running step = node.admin(
                            "bash",
                            "-ec",
                            "cp /bin/bash slurmstepd; exec -a 'slurmstepd: [7.0]' ./slurmstepd -ec \"$@\"",
                            "slurmd",
                            stepd,
                            Launch.USER,
                            task)
                    .env("SLURM_JOB_ID", 7)
                    .env("CUDA_VISIBLE_DEVICES", 2)
                    .start();
            assertThat(step.awaitLines(1)).containsExactly("0 n1 " + StandIn.uuid(2) + " /step_0/user/task_0");

            node.daemon().kill();
            node.start();

            assertThat(step.succeed()).endsWith("\nn1 " + StandIn.uuid(2));
            node.admin(Tree.HOME.resolve("libexec/slurm/epilog"))
                    .env("SLURM_JOB_ID", 7)
                    .succeed();
            cluster.awaitClean();
        }
    }

    private static Launch taskProlog(TestNode node) {
        return node.user(Tree.HOME.resolve("libexec/slurm/task-prolog")).env("SLURM_JOB_ID", 7);
    }
}
