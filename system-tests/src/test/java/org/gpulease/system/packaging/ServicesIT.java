package org.gpulease.system.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Running;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The units, under a real systemd. */
class ServicesIT {
    private static final String FREE_OR_LEASED =
            "gpulease status --json | grep -oE '\"(free|leased)\"' | tr -d '\"' | xargs";

    @ParameterizedTest
    @EnumSource
    void leasesAndWaitersOutlastAnUpgradeAndRemovalStopsTheServices(Installer installer) {
        try (var machine = Machine.withSystemd(Machine.Cgroups.V2)) {
            install(installer, machine);
            assertThat(machine.root("systemd-analyze verify --man=no gpuleased.service gpulease-gate.service 2>&1")
                            .succeed())
                    .isEmpty();
            machine.root("systemctl enable --now gpuleased gpulease-gate").succeed();
            Running holder =
                    machine.user("X=$(gpu-free -n 2); echo $X; read -r || :").start();
            assertThat(holder.awaitLines(1)).containsExactly("0,1");
            Running waiter = machine.user("gpu-free").start().awaitErr("wait");
            Running reader = machine.user(
                            "until [ -e /tmp/enough ]; do gpufile --file <(echo a-gpu1) ranks || exit; done")
                    .start();
            String before = property(machine, "MainPID");

            installer.upgrade(machine);
            machine.root("touch /tmp/enough").succeed();
            assertThat(reader.succeed().lines()).containsOnly("1");
            assertThat(property(machine, "MainPID")).isNotIn(before, "0");
            assertThat(machine.user(FREE_OR_LEASED).succeed()).isEqualTo("leased leased");
            holder.succeed();
            assertThat(waiter.succeed()).isEqualTo("0");
            Eventually.holds(() -> assertThat(machine.root("journalctl -u gpulease-gate _UID=$(id -u gpulease)")
                            .succeed())
                    .contains("watching the queue"));

            installer.remove(machine).succeed();
            assertThat(machine.root("systemctl is-active gpuleased gpulease-gate")
                            .run()
                            .lines())
                    .containsExactly("inactive", "inactive");
            assertThat(machine.root("find /etc/systemd -name 'gpulease*.service'")
                            .succeed())
                    .isEmpty();
        }
    }

    @Test
    void theDaemonIsReadyBeforePbsMomAndComesBackUnlessItsSettingsAreWrong() {
        try (var machine = Machine.withSystemd(Machine.Cgroups.V2)) {
            install(Installer.DEB, machine);
            machine.root("""
                    set -e
                    printf '[Service]\\nType=oneshot\\nExecStart=test -S /run/gpulease/gpuleased.sock' >/etc/systemd/system/pbs_mom.service
                    printf '[Unit]\\nWants=pbs_mom.service gpuleased.service' >/etc/systemd/system/both.target
                    systemctl daemon-reload
                    systemctl start both.target pbs_mom""").succeed();

            // The daemon can know of this user of the lease only from another user's /proc/PID/fd and environ.
            machine.user("export CUDA_VISIBLE_DEVICES=$(gpu-free 2>/dev/null | cat); setsid -f sleep 600")
                    .succeed();
            machine.root("systemctl stop gpuleased").succeed();
            assertThat(property(machine, "ActiveState")).isEqualTo("inactive");
            machine.root("systemctl start gpuleased").succeed();
            assertThat(machine.user("gpu-free").succeed()).isEqualTo("1");

            String killed = property(machine, "MainPID");
            machine.root("kill -KILL " + killed).succeed();
            Eventually.holds(
                    () -> assertThat(machine.user(FREE_OR_LEASED).run().out()).isEqualTo("leased free\n"));

            machine.root("echo 'peer-port = none' >>/etc/gpulease/gpulease.conf; ! systemctl restart gpuleased")
                    .succeed();
            assertThat(property(machine, "SubState")).isEqualTo("failed");
            assertThat(property(machine, "ExecMainStatus")).isEqualTo("2");
        }
    }

    private static void install(Installer installer, Machine machine) {
        installer.install(machine);
        assertThat(property(machine, "ActiveState"))
                .as("installing starts nothing")
                .isEqualTo("inactive");
        machine.root("systemctl set-environment NVML_STAND_IN=$NVML_STAND_IN").succeed();
    }

    private static String property(Machine machine, String name) {
        return machine.root("systemctl show gpuleased --value --property=" + name)
                .succeed();
    }
}
