package org.gpulease.system.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.gpulease.api.config.Settings;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What comes with the programs. */
class ContentsIT {
    private static final Path SHARE = Tree.HOME.resolve("share");

    @Test
    void theRuntimeHasEveryModuleThatGpuleaseUsesAndItsClassArchive() {
        Path tree = Built.tree();
        String used = Launch.of(
                        "sh", "-c", "\"$JAVA_HOME/bin/jdeps\" --ignore-missing-deps --list-deps lib/gpulease-*.jar")
                .in(tree)
                .succeed();
        String linked = Launch.of(tree.resolve("runtime/bin/java"), "-Xshare:on", "-Xmx64m", "--list-modules")
                .succeed();
        assertThat(used.lines().map(line -> line.strip().replaceFirst("/.*", "")))
                .as("add the missing ones to packaging/src/build/link-runtime")
                .contains("java.base")
                .isSubsetOf(
                        linked.lines().map(line -> line.replaceFirst("@.*", "")).toList());
    }

    /** It skips what it does not know, so any other setting may only be a further restriction. */
    @ParameterizedTest
    @ValueSource(strings = {"gpuleased", "gpulease-gate"})
    void theUnitsNeedNothingThatSystemd219Lacks(String unit) {
        String knownTo219 = """
                Description Documentation After Before WantedBy Type User ExecStart SyslogIdentifier TimeoutStartSec Restart
                RestartSec StartLimitInterval RestartPreventExitStatus SuccessExitStatus LimitNOFILE OOMScoreAdjust UMask
                CapabilityBoundingSet NoNewPrivileges ProtectSystem ProtectHome ReadWriteDirectories DevicePolicy
                RestrictAddressFamilies SystemCallArchitectures SystemCallFilter SystemCallErrorNumber""";
        assertThat(Scratch.read(SHARE.resolve("systemd/" + unit + ".service"))
                        .lines()
                        .filter(line -> line.matches("\\w+=.*"))
                        .map(line -> line.replaceFirst("=.*", "")))
                .containsOnlyOnce("CapabilityBoundingSet")
                .filteredOn(name -> !knownTo219.matches("(?s).*\\b" + name + "\\b.*"))
                .allMatch(name -> name.matches("(Protect|Restrict|Private|Lock).*"));
    }

    @Test
    void everyLibraryIsListedWithItsLicence() {
        String list = Scratch.read(SHARE.resolve("licenses/THIRD-PARTY"));
        Launch.of("sh", "-c", "ls lib/*.jar | grep -v gpulease-")
                .in(Tree.HOME)
                .succeed()
                .lines()
                .forEach(jar -> assertThat(list).contains(jar));
        assertThat(Built.tree().resolve("share/licenses/openjdk/java.base/LICENSE"))
                .content()
                .contains("CLASSPATH");
    }

    @Test
    void theFirewallServiceOpensTheDefaultPort() {
        assertThat(SHARE.resolve("firewalld/gpulease.xml"))
                .content()
                .contains("port=\"" + new Settings().peerPort + "\"");
    }

    @ParameterizedTest
    @CsvSource({"dash, ., sh", "tcsh, source, csh"})
    void theProfileScriptsSetPciOrderUnlessTheUserOrAJobHasASay(String shell, String reads, String extension) {
        Supplier<Launch> login = () -> Launch.of(
                shell,
                "-c",
                reads + " " + SHARE.resolve("profile.d/gpulease." + extension) + "; printenv CUDA_DEVICE_ORDER");
        assertThat(login.get().succeed()).isEqualTo("PCI_BUS_ID");
        assertThat(login.get().env("CUDA_DEVICE_ORDER", "FASTEST_FIRST").succeed())
                .isEqualTo("FASTEST_FIRST");
        assertThat(login.get().env("PBS_JOBID", "7.head").run()).isEqualTo(new Result(1, "", ""));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            gpu-free.1      | \\fB\\-n, \\-\\-count N\\fR
            gpulease.1      | .SS gpulease release
            gpufile.1       | \\(gagpufile env\\(ga
            gpu-mpirun.1    | \\fB\\-\\-one\\-per\\-rank\\fR
            gpuleased.8     | .SH SIGNALS
            gpulease-gate.8 | \\fB\\-\\-maui\\-bin DIR\\fR
            gpulease.conf.5 | Default: exclusive_process.
            """)
    void eachProgramHasAManPage(String page, String text) {
        assertThat(SHARE.resolve("man/man" + page.charAt(page.length() - 1)).resolve(page))
                .content()
                .contains(text, ".SH NAME")
                .doesNotContain("%n", "@GENERATED@");
    }

    @ParameterizedTest
    @CsvSource({
        "gpulease rel, release",
        "gpulease run --min-m, --min-memory",
        "gpulease mode ex, exclusive_process",
        "gpu-free --mode d, default",
        "gpufile host, hostfile",
        "gpu-mpirun --one, --one-per-rank",
        "gpuleased --unrequested-jobs f, forbid",
        "gpuleased generate torque-n, torque-nodes",
        "gpuleased generate torque-nodes --cp, --cpus",
        "gpulease-gate --maui, --maui-bin"
    })
    void bashAndZshComplete(String typed, String word) {
        for (String shell : List.of("bash", "zsh")) {
            assertThat(Launch.of("zsh", "-f", Tree.fixture("packaging/complete"), shell, SHARE, typed)
                            .succeed())
                    .as(shell)
                    .isEqualTo(typed.replaceFirst("\\S+$", word));
        }
    }

    @Test
    @EnabledIfEnvironmentVariable(named = "GPULEASE_CLEAN_ROOT", matches = ".+")
    void rpmlintAndLintianFindNoErrorButThoseExplained() {
        Launch.of("rpmlint", "--config", Tree.SOURCE.resolve("packaging/src/rpmlint.toml"), Built.file("rpm"))
                .succeed();
        Launch.of("lintian", "--allow-root", "--fail-on", "error", Built.file("deb"))
                .succeed();
    }
}
