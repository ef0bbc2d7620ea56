package org.gpulease.system.fence;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.junit.jupiter.api.Test;

class CgroupV1IT extends OnBusyHosts {
    CgroupV1IT() {
        super(FencedCluster.Cgroups.V1);
    }

    /** As Torque's cgroup builds have it. Ours lies within that one. */
    @Test
    void aSchedulersOwnCgroupKeepsItsDenials() {
        job = cluster.mom().submit(nextId(), "nodes=1:ppn=1", "n1").start();
        Result refused = cluster.node("n1")
                .admin("bash", "-ec", """
                        cgroup=/sys/fs/cgroup/devices$(sed -n 's/.*devices://p' /proc/self/cgroup)/torque
                        mkdir $cgroup; echo $$ >$cgroup/cgroup.procs
                        for minor in 0 1 2 3; do echo "c 195:$minor rwm" >$cgroup/devices.deny; done
                        exec setpriv --reuid=$0 --regid=65534 --clear-groups "$1" sh -c 'gpu-free -n 1; /run/cuda-app'
                        """, Launch.USER, PretendMom.hook("job-starter"))
                .env("PBS_JOBID", job.id())
                .run();
        assertThat(refused.lines()).containsExactly("-1", "n1 no CUDA device");
        assertThat(refused.err()).contains("submit a job that asks for them");
    }
}
