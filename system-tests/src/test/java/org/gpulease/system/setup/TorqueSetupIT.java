package org.gpulease.system.setup;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** gpuleased setup on a node, and undoing it. */
class TorqueSetupIT {
    private final Site site = new Site();

    @AfterEach
    void close() {
        site.close();
    }

    @Test
    void setsUpOnceAndPutsEveryFileBack() {
        List<String> before = site.files();
        String loaded = site.loaded();

        String preview = site.setup("--dry-run").succeed();
        assertThat(preview.lines().limit(2))
                .satisfiesExactly(
                        first -> assertThat(first).isEqualTo("This is a node."),
                        second -> assertThat(second).startsWith("New jobs that ask for no GPU will see none"));
        assertThat(preview)
                .contains("    -size[fs=/scratch]\n", "    +$job_starter " + site.home + "/gpulease/job-starter");
        assertThat(site.files()).isEqualTo(before);

        assertThat(site.setup().succeed()).contains("start it now", "gpuleased --config " + site.config);
        assertThat(site.runJob()).isEqualTo(Site.ALL_HOOKS);
        assertThat(site.task("7.head", Site.COOKIE)).isEqualTo("-1");
        assertThat(site.priv).isDirectoryNotContaining("glob:**/{pro,epi}logue.*");
        assertThat(site.loaded())
                .as("what SIGHUP would wipe")
                .contains("$rcpcmd /usr/bin/scp -rpB", "$mom_host n1.example", "$xauthpath /");
        assertThat(Scratch.read(site.momConfig)).doesNotContain("$rcpcmd", "$mom_host");
        assertThat(site.shell("torque/gpulease/capacity")).startsWith("down,size=");

        List<String> setUp = site.files();
        assertThat(site.setup().succeed()).contains("Nothing needs to change.");
        assertThat(site.files()).isEqualTo(setUp);

        site.setup("--undo").succeed();
        assertThat(site.files()).isEqualTo(before);
        assertThat(site.loaded()).startsWith(loaded).doesNotContain("gpulease/job-starter");
        assertThat(site.setup("--undo").succeed()).isEqualTo("Nothing is set up here.");
    }

    @Test
    void theSitesHooksKeepTheirNamesNeighboursAndExitCodes() {
        Scratch.script(site.home.resolve("scripts/after"), site.noting("${0##*/} $1") + ". \"${0%/*}/last-words\"\n");
        site.shell("cd torque/mom_priv; ln -sf epilogue prologue; ln -s $PWD/prologue prologue.parallel");
        Path lastWords = Scratch.write(site.priv.resolve("last-words"), "");
        List<String> before = site.files();
        site.setup().succeed();

        Map<String, Integer> statuses =
                Map.of(":", 0, "exit 1", 1, "exit 2", 2, "exit 137", 137, "kill -KILL $$", 0, "kill $PPID; exit 3", 3);
        statuses.forEach((words, status) -> {
            Scratch.write(lastWords, words);
            assertThat(site.hook("prologue", "1.head").status()).as(words).isEqualTo(status);
            assertThat(site.takeLog()).containsExactly("prologue 1.head");
        });
        Scratch.write(lastWords, "exit 5");
        for (String name : List.of("epilogue", "prologue.parallel")) {
            assertThat(site.hook(name, "1.head").status()).isEqualTo(5);
            assertThat(site.takeLog()).containsExactly(name + " 1.head");
        }

        // With no daemon, gpulease's prologue requeues a GPU job: so it runs after a site's that a signal ended.
        Scratch.write(lastWords, "kill -KILL $$");
        Result gpuJob = site.node
                .admin(site.priv.resolve("prologue"), "2.head", "u", "g", "job", "gpus=1", "batch")
                .run();
        assertThat(gpuJob.status()).isEqualTo(2);
        assertThat(gpuJob.err()).contains("gpuleased is not running");

        Scratch.write(lastWords, "");
        site.setup("--undo").succeed();
        assertThat(site.files()).isEqualTo(before);
    }

    @Test
    void jobsThatWereRunningAreLeftAloneAndKeepTheirGpus() {
        Path given = site.running("1[2].head", "n10-gpu/3+n1-gpu/1+n1-gpu/0");
        Path using = site.running("2.head", "");
        Path plain = site.running("3.head", "");
        Running program = site.node.user("cat").env("PBS_JOBID", "2.head").start();
        site.node.gpus().addProcess(2, program.pid());
        assertThat(site.setup().succeed()).contains("leave running job 1[2].head alone, and keep GPU 0,1 for it");
        program.succeed();

        site.node.start().daemon().kill();
        site.node.start().awaitStates("leased", "leased", "leased", "free");
        assertThat(site.node.gpus().modes()).containsOnly("default");
        assertThat(List.of("1[2].head", "2.head", "3.head"))
                .allSatisfy(id -> assertThat(site.task(id, Site.COOKIE)).isEqualTo("all"));
        assertThat(site.task("3.head", "F".repeat(32))).as("after a requeue").isEqualTo("-1");

        site.shell("rm '" + given + "'");
        site.node.awaitStates("free", "free", "leased", "free");
        site.shell("rm " + using + " " + plain);
        site.node.awaitClean();

        site.node.hold("-n 2");
        assertThat(site.node.gpus().modes()).contains("exclusive_process");
        site.setup("--undo").succeed();
        assertThat(site.node.daemon().isAlive()).isFalse();
        assertThat(site.node.gpus().modes()).containsOnly("default");
    }

    @Test
    void undoingKeepsWhatTheAdminHasChangedSince() {
        String settings = Scratch.read(site.config);
        String momConfig = Scratch.read(site.momConfig);
        assertThat(site.setup("--unrequested-jobs", "leave").succeed()).contains("will go on seeing all GPUs");
        assertThat(site.setup().succeed()).contains("will go on seeing all GPUs", "Nothing needs to change.");
        assertThat(site.setup("--state-dir", "/elsewhere", "--dry-run").run().err())
                .contains("change it there");

        site.shell("echo '$loglevel 3' >>" + site.momConfig + "; echo 'peer-port = 1' >>" + site.config);
        site.shell("cd torque; sed -i s/prologue/edited/ mom_priv.site/prologue; echo '# mine' >>mom_priv/prologue");
        site.shell("rm torque/mom_priv/epilogue");
        Scratch.script(site.priv.resolve("epilogue"), site.noting("replaced"));

        assertThat(site.setup("--undo").succeed()).contains("prologue.edited");
        assertThat(Scratch.read(site.node.dir().resolve("state/prologue.edited")))
                .endsWith("# mine\n");
        assertThat(Scratch.read(site.momConfig)).isEqualTo(momConfig + "\n$loglevel 3\n");
        assertThat(Scratch.read(site.config)).isEqualTo(settings + "peer-port = 1\n");
        assertThat(site.runJob()).containsExactly("edited", "starter", "replaced");
    }

    @Test
    void aMomThatNeverForgetsItsStarterKeepsOneThatDoesNothing() {
        Scratch.write(site.bin.resolve("version"), "4.2.10");
        site.shell("cd torque; rm mom_priv/*logue; echo '$pbsserver head' >shared; ln -sf ../shared mom_priv/config");
        assertThat(site.setup().succeed()).contains("is a link to");
        assertThat(site.setup("--undo").succeed()).contains("once you have restarted pbs_mom");

        assertThat(site.momConfig).isSymbolicLink().hasContent("$pbsserver head\n");
        assertThat(site.priv.resolve("prologue")).doesNotExist();
        assertThat(site.node
                        .user(site.home.resolve("gpulease/job-starter"), "/bin/sh")
                        .env("PBS_TASKNUM", 1)
                        .start()
                        .type("echo $0 ${CUDA_VISIBLE_DEVICES-all}")
                        .succeed())
                .endsWith("-sh all");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "chmod g+w torque/mom_priv/prologue | chmod u+rx,go-w",
                "printf '\\n$job_starter_run_privileged yes' >>torque/mom_priv/config | would run as root",
                "echo 'exec /opt/g/libexec/torque/job-starter' >>torque/scripts/starter | set up by hand",
                "touch bin/deaf | momctl does not reach pbs_mom",
                "mkdir state; echo format=2 >state/setup.properties | of a later release"
            })
    void refusesWhatItCannotDoSafelyBeforeChangingAnything(String fault, String message) {
        site.shell(fault);
        List<String> before = site.files();
        Result result = site.setup().run();
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.err()).contains(message).hasLineCount(1);
        assertThat(site.files()).isEqualTo(before);
    }
}
