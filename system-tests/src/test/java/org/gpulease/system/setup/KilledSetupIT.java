package org.gpulease.system.setup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.gpulease.system.harness.Crash;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Scratch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** kill -9 of setup, and of its undoing, before and after changes to files. -Dgpulease.stride=1 tries every one. */
class KilledSetupIT {
    private static final int STRIDE = Integer.getInteger("gpulease.stride", 15);

    private final Site site = new Site();

    @AfterEach
    void close() {
        site.close();
    }

    private boolean killedAt(int step, String... options) {
        Result result = site.setup(options)
                .env("LD_PRELOAD", Crash.library())
                .env("CRASH_AT", Scratch.write(site.node.dir().resolve("crash-at"), step + "\n"))
                .run();
        assertThat(result.status()).as("%s", result).isIn(0, 137);
        assertThat(site.runJob()).as("a job after %s", result.err()).isEqualTo(Site.ALL_HOOKS);
        return result.status() != 0;
    }

    @Test
    void jobsStillStartAndItCanBeRunAgainOrUndone() {
        // Made beforehand, as by a package: nothing can record the making of the record's own directory.
        site.shell("mkdir state");
        site.running("1.head", "n1-gpu/0");
        List<String> before = site.files();
        site.setup().succeed();
        List<String> setUp = withoutRecord(site.files());
        site.setup("--undo").succeed();

        int step = (STRIDE + 1) / 2;
        for (boolean killed = true; killed; step += STRIDE) {
            killed = killedAt(step);
            site.setup("--undo").succeed();
            assertThat(site.files()).as("undone after step %d", step).isEqualTo(before);

            site.shell("rm -r run");
            killedAt(step);
            site.setup().succeed();
            assertThat(withoutRecord(site.files()))
                    .as("run again after step %d", step)
                    .isEqualTo(setUp);
            assertThat(site.task("1.head", Site.COOKIE)).isEqualTo("all");
            assertThat(site.task("2.head", Site.COOKIE)).isEqualTo("-1");
            site.takeLog();

            killed |= killedAt(step, "--undo");
            if (step % 2 == 0) {
                site.setup().succeed();
                assertThat(withoutRecord(site.files()))
                        .as("set up after undoing to step %d", step)
                        .isEqualTo(setUp);
            }
            site.setup("--undo").succeed();
            assertThat(site.files()).as("undone twice, at step %d", step).isEqualTo(before);
            assertThat(site.runJob()).isEqualTo(Site.ALL_HOOKS);
            site.shell("rm -r run");
        }
        assertThat(step).as("steps").isGreaterThan(20);
    }

    /** It has a date in it. */
    private static List<String> withoutRecord(List<String> files) {
        return files.stream().filter(line -> !line.endsWith("setup.properties")).toList();
    }
}
