package org.gpulease.system.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Sshd;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each way to install, on a machine that has no Java and cannot run programs from /tmp. */
class InstallIT {
    private static final String IN_HOME =
            "cd /home/u; export PATH=/home/u/local/bin:$PATH GPULEASE_RUN_DIR=/home/u/run; ";

    @ParameterizedTest
    @EnumSource
    void aPackageLeasesAGpuKeepsItsSettingsOnUpgradeAndLeavesNothing(Installer installer) {
        try (var machine = Machine.plain()) {
            installer.install(machine);
            assertThat(machine.root("id -un gpulease").succeed()).isEqualTo("gpulease");
            assertThat(machine.root("cat /etc/gpulease/gpulease.conf").succeed())
                    .contains("cores-per-gpu");
            Running daemon = machine.root("gpuleased").start().awaitErr("serving");
            Running holder = machine.user("export X=$(gpu-free -n 2); echo $X; read -r || :")
                    .start();
            assertThat(holder.awaitLines(1)).containsExactly("0,1");
            assertThat(machine.gpus().modes()).containsOnly("exclusive_process");
            assertThat(machine.user("ulimit -v 1000000; gpufile --file <(echo n1-gpu3) --host n1 devices")
                            .succeed())
                    .isEqualTo("3");
            assertThat(machine.user("gpu-mpirun --version && gpulease-gate --help")
                            .succeed())
                    .contains("gpu-mpirun 0", "Maui");

            machine.root("echo 'cores-per-gpu = 4' >>/etc/gpulease/gpulease.conf")
                    .succeed();
            installer.upgrade(machine);
            assertThat(machine.root("cat /etc/gpulease/*").succeed()).endsWith("cores-per-gpu = 4");
            holder.succeed();
            Eventually.holds(() -> assertThat(machine.gpus().modes()).containsOnly("default"));
            assertThat(machine.user("gpulease status --json").succeed())
                    .as("from jars that are gone")
                    .contains("free");
            assertThat(daemon.err()).doesNotContain("WARNING", "\tat ");
            daemon.close();

            String pam = Sshd.pamFile(Sshd.hookLine("/usr/lib/gpulease/libexec/ssh/adopt"));
            machine.root("test -x /usr/lib/gpulease/libexec/ssh/adopt && cat >/etc/pam.d/sshd <<'END'\n" + pam + "END")
                    .succeed();
            installer.remove(machine).succeed();
            assertThat(machine.root("cat /etc/pam.d/sshd").run().out()).isEqualTo(Sshd.pamFile(""));
            assertThat(machine.root(
                                    "ls -d /usr/{bin,lib,lib/systemd/system,share/man/man?}/gpu{lease,file,-free}* /etc/profile.d/gpulease*")
                            .run()
                            .out())
                    .isEmpty();
        }
    }

    @Test
    void aUserInstallsTheTarballAndUpgradesItUnderARunningDaemon() {
        try (var machine = Machine.plain()) {
            unpack(machine);
            machine.user(IN_HOME + "gpulease-*/install local && mv gpulease-* moved")
                    .succeed();
            assertLeases(machine);
            machine.user(IN_HOME + "moved/install local && rm -r moved").succeed();
            assertThat(machine.user(IN_HOME + "gpulease run -n 2 -- printenv CUDA_VISIBLE_DEVICES")
                            .succeed())
                    .isEqualTo("0,1");
            assertThat(machine.user(IN_HOME + "cat local/share/man/man1/gpu-free.1 local/lib/gpulease/share/systemd/*")
                            .succeed())
                    .contains(".SH NAME", "ExecStart=/home/u/local/lib/gpulease/bin/gpuleased\n");
        }
    }

    @Test
    void theTarballsInstallerRefusesBeforeItChangesAnything() {
        try (var machine = Machine.plain()) {
            unpack(machine);
            machine.user(IN_HOME + "mkdir -p a/bin b/lib/gpulease && echo older >a/bin/gpu-free")
                    .succeed();
            Map.of(
                            "a", "a/bin/gpu-free is not gpulease's",
                            "b", "was not made by this script",
                            "'c d'", "choose a plainer path",
                            "gpulease-*/share", "inside the tree",
                            "/opt", "cannot write in /opt",
                            "", "name the directory")
                    .forEach((prefix, complaint) -> {
                        Result result = machine.user(IN_HOME + "gpulease-*/install " + prefix)
                                .run();
                        assertThat(result.status()).isNotZero();
                        assertThat(result.err()).contains(complaint);
                    });
            assertThat(machine.user(IN_HOME + "find a b c* -type f -exec cat {} + -o -type l -print")
                            .run()
                            .out())
                    .isEqualTo("older\n");
        }
    }

    /** Builds what is committed, with the libraries that this build has already fetched. */
    @Test
    @EnabledIfEnvironmentVariable(named = "GPULEASE_CLEAN_ROOT", matches = ".+")
    void aUserInstallsAClone() {
        try (var machine = Machine.plain()) {
            Path home = Scratch.create();
            try {
                Launch.of("git", "clone", "--bare", "--no-hardlinks", Tree.SOURCE, home.resolve("origin.git"))
                        .succeed();
                Launch.of("mkdir", home.resolve(".m2")).succeed();
                Launch.of("cp", "-R", System.getProperty("localRepository"), home.resolve(".m2/repository"))
                        .succeed();
                Scratch.write(home.resolve(".m2/settings.xml"), "<settings><offline>true</offline></settings>");
                Launch.of("chown", "-R", Launch.USER, home).succeed();
                Result result = Launch.of(
                                "sh",
                                "-c",
                                "git clone file://$PWD/origin.git clone && clone/scripts/install local && tar cf local.tar local")
                        .as(Launch.USER)
                        .in(home)
                        .env("HOME", home)
                        .env("MAVEN_OPTS", "-Duser.home=" + home)
                        .start()
                        .finish(Duration.ofMinutes(10));
                assertThat(result.status()).as("%s", result).isZero();
                // Only the prefix goes to the machine, so nothing can come from the checkout or the JDK.
                unpack(machine, home.resolve("local.tar"));
            } finally {
                Scratch.delete(home);
            }
            assertLeases(machine);
        }
    }

    private static void unpack(Machine machine) {
        unpack(machine, Built.file("tar.gz"));
    }

    private static void unpack(Machine machine, Path archive) {
        machine.root("install -d -o 65534 /home/u").succeed();
        machine.user(IN_HOME + "tar xf " + machine.share(archive)).succeed();
    }

    private static void assertLeases(Machine machine) {
        machine.user(IN_HOME + "gpuleased --run-dir run --state-dir state")
                .start()
                .awaitErr("serving");
        assertThat(machine.user(IN_HOME + "X=$(gpu-free); echo $X; gpulease status")
                        .succeed())
                .startsWith(StandIn.uuid(0))
                .contains("leased");
    }
}
