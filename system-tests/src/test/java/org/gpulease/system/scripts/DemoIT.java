package org.gpulease.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** scripts/demo, as an ordinary user and on the built tree. */
class DemoIT {
    private static final Pattern GRANT = Pattern.compile("script +(\\d+) got GPU (\\S+) ");

    private final Path dir = Scratch.create();

    /** Every process of the demo inherits it, but for the relay's socat, which ends with its relay. */
    private final String mark = UUID.randomUUID().toString();

    private Running demo;

    @BeforeEach
    void copyTheScriptsToWhereAnyUserCanRunThem() {
        Launch.of("cp", "-a", Tree.SOURCE.resolve("scripts"), dir).succeed();
        Launch.of("chmod", "-R", "a+rX", dir).succeed();
    }

    @AfterEach
    void cleanUp() {
        demo.close();
        Scratch.delete(dir);
    }

    @Test
    void showsWhoGotWhatAndLeavesNothingBehind() {
        demo = launch(Tree.HOME)
                .env("CUDA_VISIBLE_DEVICES", "0")
                .env("PBS_JOBID", "7.elsewhere")
                .start();
        Eventually.holds(() -> assertThat(demo.out()).as(demo.err()).contains("got GPU"));
        List<Long> running = marked();
        Path work = workDirOf(running);
        assertThat(Launch.of("ss", "--tcp", "--udp", "--all", "--numeric", "--processes")
                        .succeed())
                .doesNotContain(running.stream().map(pid -> "pid=" + pid + ",").toList());

        Result result = demo.finish();
        assertThat(result.status()).as("%s", result).isZero();
        assertThat(result.err()).isEmpty();
        assertThat(result.lines().get(0)).contains("simulates");
        List<MatchResult> grants = GRANT.matcher(result.out()).results().toList();
        assertThat(grants.stream().map(grant -> grant.group(1))).hasSize(12).doesNotHaveDuplicates();
        assertThat(grants.stream().map(grant -> grant.group(2))).isSubsetOf("0", "1", "2", "3");
        assertThat(result.lines().stream().map(String::strip))
                .containsSequence(
                        "CUDA_VISIBLE_DEVICES=0,1", "$PBS_GPUFILE:", "demo-gpu0", "demo-gpu1", "gpulease status:");
        assertThat(result.out()).contains("exclusive");
        assertThat(result.out().substring(result.out().indexOf("After the job")))
                .contains("free")
                .doesNotContain("leased", "exclusive");
        assertThat(marked()).isEmpty();
        assertThat(work).doesNotExist();
    }

    @Test
    void leavesNothingBehindWhenStoppedHalfWay() {
        demo = launch(Tree.HOME).start();
        Eventually.holds(() -> assertThat(demo.out()).as(demo.err()).contains("got GPU"));
        Path work = workDirOf(marked());
        demo.signal("TERM");
        assertThat(demo.finish().status()).isNotZero();
        Eventually.holds(() -> assertThat(marked()).isEmpty());
        assertThat(work).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            apt-get | 0 | apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends maven socat
            dnf     | 9 | dnf install -y maven socat
            dnf     | 8 | dnf module enable -y maven:3.8 && dnf install -y maven socat
            """)
    void withoutRootItPrintsTheOneCommandThatInstallsWhatIsMissing(String manager, int release, String command) {
        Path bin = dir.resolve("bin");
        Scratch.script(bin.resolve(manager), "#!/bin/sh\necho installing\n");
        Scratch.script(bin.resolve("rpm"), "#!/bin/sh\necho " + release + "\n");
        Launch.of("sh", "-c", "for tool in dirname readlink sed setsid; do ln -s $(command -v $tool) .; done")
                .in(bin)
                .succeed();
        demo = Launch.of("env", "PATH=" + bin, dir.resolve("scripts/demo"))
                .as(Launch.USER)
                .start();
        Result result = demo.finish();
        assertThat(result.status()).isOne();
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains("lacks mvn socat").endsWith("\n  sudo sh -c '" + command + "'\n");
    }

    private Launch launch(Path tree) {
        return Launch.of(dir.resolve("scripts/demo"), tree).as(Launch.USER).env("DEMO_MARK", mark);
    }

    private List<Long> marked() {
        return Launch.of("sh", "-c", "grep -ls DEMO_MARK=" + mark + " /proc/[0-9]*/environ | cut -d/ -f3")
                .succeed()
                .lines()
                .map(Long::valueOf)
                .toList();
    }

    private Path workDirOf(List<Long> running) {
        assertThat(running).contains(demo.pid());
        return Path.of(Launch.of("readlink", "/proc/" + demo.pid() + "/cwd").succeed());
    }
}
