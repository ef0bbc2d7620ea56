package org.gpulease.system.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Host;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real cgroups, and clones of /dev/zero, /dev/full and /dev/random that stand for three GPUs' device files. */
class FenceIT {
    static final String OPEN_EACH =
            "for n in 0 1 2; do head -c0 /dev/nvidia$n 2>&1 && echo opens; done | sed 's/.*: //' | paste -sd,";
    static final String DENIED = "Operation not permitted";

    Network network;
    TestNode node;
    PretendMom mom;

    /** Indices 0, 1 and 2 have the minors 2, 0 and 1. */
    void start(String version, Object... flags) {
        network = new Network("n1");
        Host host = network.host("n1");
        String wanted = version.equals("v1") ? " cgroup .*devices" : " cgroup2 ";
        assumeTrue(
                host.launch("grep", "-q", wanted, "/proc/mounts").run().status() == 0,
                "cgroup " + version + " is not mounted");
        node = new TestNode(
                host,
                Stream.of(2, 0, 1)
                        .map(minor -> new StandIn.Card("V100", minor, 16_384, "7.0"))
                        .toList());
        node.admin("sh", "-ec", """
                mount -t tmpfs -o mode=755 devices /dev
                ln -s /proc/self/fd /dev/fd
                for device in null:3 zero:5 random:8 urandom:9 nvidia0:5 nvidia1:7 nvidia2:8; do
                  mknod -m 666 /dev/${device%:*} c 1 ${device#*:}
                done
                [ $0 = v1 ] || awk '$3 == "cgroup" && $4 ~ /devices/ { print $2 }' /proc/mounts | xargs -r umount
                """, version).succeed();
        mom = new PretendMom(node);
        node.flags(flags).start();
    }

    @AfterEach
    void stop() {
        if (node != null) {
            node.close();
        }
        if (network != null) {
            network.close();
        }
    }

    String id() {
        return ProcessHandle.current().pid() + ".head";
    }

    void assertNoFenceIsLeft() {
        Eventually.holds(() -> assertThat(node.runDir().resolve("fences")).isEmptyDirectory());
        assertThat(Launch.of("find", "/sys/fs/cgroup", "-name", "gpulease-" + id())
                        .run()
                        .out())
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"v1", "v2"})
    void aJobOpensOnlyItsOwnGpus(String version) {
        start(version, "--fence", true);
        Running other = node.hold("");
        PretendJob job = mom.submit(id(), "nodes=1:gpus=1", "n1").start();

        assertThat(job.script(OPEN_EACH).succeed()).isEqualTo("opens," + DENIED + "," + DENIED);
        assertThat(job.script(
                                "echo $CUDA_VISIBLE_DEVICES; gpu-free; gpulease run -- printenv CUDA_VISIBLE_DEVICES; gpufile devices")
                        .run()
                        .lines())
                .containsExactly(StandIn.uuid(1), StandIn.uuid(1), StandIn.uuid(1), StandIn.uuid(1));
        assertThat(node.bash(OPEN_EACH).succeed()).isEqualTo("opens,opens,opens");

        // Detached from the job's session, and so known only by its cgroup.
        long stray = Long.parseLong(job.script("setsid sleep 60 & echo $!").succeed());
        node.gpus().addProcess(1, stray);
        job.end();
        other.finish();
        node.awaitClean();
        assertThat(StraysIT.runs(stray)).isFalse();
        assertNoFenceIsLeft();
    }

    @ParameterizedTest
    @ValueSource(strings = {"v1", "v2"})
    void aJobWithoutGpusOpensNoneUntilItLeasesEvenAcrossARestart(String version) {
        start(version, "--fence", true);
        PretendJob job = mom.submit(id(), "nodes=1:ppn=1", "n1").start();
        Running script = job.script(OPEN_EACH + "; gpu-free -n 1; read -r; gpu-free; " + OPEN_EACH
                        + "; gpulease release; " + OPEN_EACH)
                .start();
        script.awaitLines(2);
        node.daemon().kill();
        node.start();

        String none = String.join(",", DENIED, DENIED, DENIED);
        assertThat(script.finish().lines())
                .containsExactly(none, "-1", StandIn.uuid(0), DENIED + "," + DENIED + ",opens", none);
        job.end();
        assertNoFenceIsLeft();
    }

    /** As Torque's cgroup builds do, with our own fencing off. */
    @Test
    void aSchedulersOwnDeviceCgroupMakesValuesUuids() {
        start("v1");
        PretendJob job = mom.submit(id(), "nodes=1:gpus=1", "n1").withTorquesChoice("n1-gpu1");
        List<Object> command = new ArrayList<>(List.of("bash", "-ec", """
                cgroup=/sys/fs/cgroup/devices$(sed -n 's/.*devices://p' /proc/self/cgroup)/torque-$$
                mkdir $cgroup; trap 'rmdir $cgroup' EXIT
                echo 'c 1:5 rwm' >$cgroup/devices.deny
                (echo $BASHPID >$cgroup/cgroup.procs; "$@"; :)
                """, "pbs_mom"));
        command.addAll(job.prologueCommand());
        node.admin(command.toArray()).env(job.hookEnvironment()).succeed();
        assertThat(job.visibleOn("n1")).isEqualTo(StandIn.uuid(2));
    }
}
