package org.gpulease.system.fence;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.StandIn;
import org.junit.jupiter.api.Test;

/** What the systemd of RHEL 7 and 8 does to a unit without Delegate=yes, when it reloads. */
class RebuiltFenceIT {
    @Test
    void processesThatWereMovedOutOfTheirFenceAreBroughtBack() {
        try (var cluster = new FencedCluster(FencedCluster.Cgroups.V1, "n1").start()) {
            PretendJob job =
                    cluster.mom().submit("1.head", "nodes=1:gpus=1", "n1").start();
            Running script = job.script("(echo up; while read -r; do env -i /run/cuda-app -c; done); :")
                    .start();
            script.awaitLines(1);

            cluster.node("n1")
                    .admin(
                            "sh",
                            "-ec",
                            "for pid in $(cat $0/cgroup.procs); do echo $pid >$0/../cgroup.procs; done; rmdir $0 || :",
                            cluster.fenceCgroups().get(0))
                    .succeed();

            Eventually.holds(() -> {
                int before = (int) script.out().lines().count();
                assertThat(script.type("").awaitLines(before + 1)).last().isEqualTo("n1 " + StandIn.uuid(0));
            });
            script.succeed();
            job.end();
            cluster.awaitClean();
        }
    }
}
