package org.gpulease.system.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Fences under a real systemd, made by the daemon in its unit's sandbox. */
class FenceServicesIT {
    private static final String DROP_IN = "/etc/systemd/system/pbs_mom.service.d";

    @ParameterizedTest
    @EnumSource
    void fencesOutlastReloadsAndRestarts(Machine.Cgroups cgroups) {
        try (var machine = torqueNode(cgroups)) {
            assertThat(machine.root("gpuleased setup --dry-run").succeed()).contains("+Delegate=yes");
            machine.root("gpuleased setup").succeed();
            assertThat(machine.root("gpuleased doctor").run().out()).contains("pbs_mom.service has Delegate=yes");
            Running first = shellOfMom(machine).type("job 1 bash");
            assertThat(ask(first, "opens")).isEqualTo("opens /dev/nvidia0");
            Running second = shellOfMom(machine).type("job 2 bash");
            // pam_systemd gives the connection a scope of its own, which is not delegated.
            assertThat(ask(second, "echo $(ssh n1 'opens; cat /proc/self/cgroup')"))
                    .startsWith("opens /dev/nvidia1 ")
                    .containsPattern("session-\\w+\\.scope");
            assertThat(machine.root("runuser -u alice -- ssh n1 opens").succeed())
                    .as("a login from outside a job")
                    .isEqualTo("opens /dev/nvidia0 /dev/nvidia1");
            Running login = shellOfMom(machine).type("task 2 ssh n1 bash; exit");
            assertThat(ask(login, "opens")).isEqualTo("opens /dev/nvidia1");

            for (String change : List.of(
                    "systemctl daemon-reload",
                    "systemctl daemon-reexec",
                    "systemctl restart gpuleased",
                    "systemctl restart pbs_mom",
                    "systemctl set-property --runtime pbs_mom CPUShares=900",
                    // systemd then makes a devices cgroup for each session of the user's, and moves the session there.
                    "systemd-run --slice=user-$(id -u alice).slice --property=DevicePolicy=closed sleep 600",
                    "systemctl daemon-reload")) {
                machine.root(change).succeed();
                assertThat(ask(first, "opens")).as(change).isEqualTo("opens /dev/nvidia0");
                assertThat(ask(
                                second,
                                "echo $(opens) $(env -i /usr/bin/gpulease run -- printenv CUDA_VISIBLE_DEVICES)"))
                        .as(change)
                        .isEqualTo("opens /dev/nvidia1 0");
                Eventually.holds(
                        () -> assertThat(ask(login, "opens")).as(change).isEqualTo("opens /dev/nvidia1"));
            }
            assertThat(ask(shellOfMom(machine), "task 2 sh -c 'echo $(opens) $CUDA_VISIBLE_DEVICES'"))
                    .as("a later task")
                    .isEqualTo("opens /dev/nvidia1 0");
            login.succeed();
            first.succeed();
            second.succeed();
            awaitNoFence(machine);
            Eventually.holds(() -> assertThat(machine.root("find /sys/fs/cgroup -name 'session-*.scope'")
                            .run()
                            .out())
                    .isEmpty());

            machine.root("rm " + DROP_IN + "/gpulease.conf; systemctl daemon-reload")
                    .succeed();
            assertThat(machine.root("gpuleased doctor").run().out()).contains("pbs_mom.service lacks Delegate=yes");
            machine.root("gpuleased setup && gpuleased setup --undo").succeed();
            assertThat(machine.root("test ! -e " + DROP_IN + " && systemctl show pbs_mom --property=Delegate")
                            .succeed())
                    .isEqualTo("Delegate=no");
        }
    }

    /** Every other job is in a cgroup that its batch system makes, and removes as soon as the epilogue has run. */
    @ParameterizedTest
    @EnumSource
    void aThousandJobsLeaveNoCgroup(Machine.Cgroups cgroups) {
        try (var machine = torqueNode(cgroups)) {
            machine.root("gpuleased setup").succeed();
            String own = cgroups == Machine.Cgroups.V1
                    ? "/sys/fs/cgroup/devices$(sed -n 's/.*:devices://p' /proc/self/cgroup)"
                    : "/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)";

            Result jobs = shellOfMom(machine).type("own=" + own + "\n" + """
                    for ((id = 1; id < 1000; id += 2)); do
                      job $id opens
                      mkdir $own/batch
                      (echo $BASHPID >$own/batch/cgroup.procs; job $((id + 1)) opens)
                      rmdir $own/batch
                    done </dev/null; exit""").finish(Duration.ofMinutes(10));

            assertThat(jobs.lines()).hasSize(1000).allMatch(line -> line.matches("opens /dev/nvidia[01]"));
            awaitNoFence(machine);
        }
    }

    private static Machine torqueNode(Machine.Cgroups cgroups) {
        var machine = Machine.withSystemd(cgroups);
        try {
            Installer.DEB.install(machine);
            machine.root("systemctl set-environment NVML_STAND_IN=$NVML_STAND_IN; bash "
                            + machine.share(Tree.fixture("packaging/torque-node")))
                    .succeed();
            return machine;
        } catch (RuntimeException | AssertionError e) {
            machine.close();
            throw e;
        }
    }

    private static Running shellOfMom(Machine machine) {
        return machine.root("exec socat -t 600 - UNIX:/run/mom,retry=100,interval=0.1")
                .start();
    }

    /** Has the shell run a command that prints one line, and gives that. */
    private static String ask(Running shell, String command) {
        int before = (int) shell.out().lines().count();
        return shell.type(command).awaitLines(before + 1).get(before);
    }

    private static void awaitNoFence(Machine machine) {
        Eventually.holds(() -> assertThat(
                        machine.root("find /sys/fs/cgroup -name 'gpulease-*'; find /run/gpulease/fences -type f")
                                .run()
                                .out())
                .isEmpty());
    }
}
