package org.gpulease.system.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.StandIn.uuid;

import java.nio.file.Path;
import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Snapshot;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.gpulease.system.setup.Nfs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Set-up, doctor and offline GPUs, on a node with pretend HTCondor programs and the site's own hooks. */
class CondorSetupIT {
    private final Network network = new Network("n1");
    private final TestNode node = new TestNode(network.host("n1"), StandIn.v100s(2));
    private final Path site = node.dir().resolve("site");
    private final Path config = site.resolve("etc/gpulease.conf");
    private final Path scripts = site.resolve("etc/htcondor");
    private final Path condorConfig = site.resolve("condor/condor_config");

    @BeforeEach
    void install() {
        Scratch.write(
                config, "run-dir = %s\nstate-dir = %s/state\nnode-name = n1\n".formatted(node.runDir(), node.dir()));
        Scratch.script(site.resolve("bin/condor_config_val"), Scratch.read(Tree.fixture("htcondor/condor_config_val")));
        Scratch.script(site.resolve("bin/condor_status"), "#!/bin/sh\necho n1; echo n1\n");
        Scratch.script(site.resolve("own prepare"), "#!/bin/sh\necho \"Site = \\\"$* $(grep -c .)\\\"\"; exit 3\n");
        Scratch.script(site.resolve("wrapper"), "#!/bin/sh\nSITE=$PBS_GPUFILE exec \"$@\"\n");
        Scratch.write(site.resolve("condor/config.d/10-site.conf"), "");
        Scratch.write(condorConfig, """
                DAEMON_LIST = MASTER, startd
                FULL_HOSTNAME = n1
                LOCAL_CONFIG_DIR = /nonexistent,%1$s/condor/config.d
                Site_Hook_Prepare_Job = %1$s/own prepare
                USER_JOB_WRAPPER = %1$s/wrapper
                """.formatted(site));
        Launch.of("cp", "/bin/bash", site.resolve("bin/condor_startd")).succeed();
    }

    @AfterEach
    void stop() {
        try (network) {
            node.close();
        }
    }

    private Launch gpuleased(String words) {
        return gpuleased("", words);
    }

    private Launch gpuleased(String first, String words) {
        return node.admin(
                        "sh",
                        "-ec",
                        "%s PATH=$PATH:%s/bin exec gpuleased %s --config %s".formatted(first, site, words, config))
                .env(node.gpus().environment());
    }

    private Running startd() {
        Running startd = node.admin(site.resolve("bin/condor_startd"), Tree.fixture("htcondor/startd"), node.runDir())
                .start();
        startd.awaitLines(1);
        return startd;
    }

    private List<String> files() {
        return Snapshot.of(node.host(), site, node.dir().resolve("state"));
    }

    @Test
    void theSitesHooksKeepRunningAndUndoPutsAllBack() {
        List<String> before = files();
        assertThat(gpuleased("setup").succeed()).startsWith("This is an HTCondor node.");
        assertThat(gpuleased("setup").succeed()).contains("Nothing needs to change.");
        assertThat(Scratch.read(scripts.resolve("config")))
                .contains(
                        "STARTER.STARTER_DEFAULT_JOB_HOOK_KEYWORD = GPULEASE",
                        "STARTER.GPULEASE_HOOK_PREPARE_JOB = " + scripts.resolve("prepare-job.GPULEASE"),
                        "STARTER.SITE_HOOK_JOB_EXIT = " + scripts.resolve("job-exit.SITE"));
        node.gpus().setDriverFault("9");
        assertThat(node.user(scripts.resolve("inventory"))
                        .env(node.gpus().environment())
                        .succeed())
                .startsWith("DetectedGPUs=\"" + uuid(0) + ", " + uuid(1) + "\"");
        node.gpus().setDriverFault("");

        node.start();
        Starter starter = Starter.of(node, 7, uuid(1));
        String prepare = scripts.resolve("prepare-job.SITE") + " a b";
        Result sites = new Result(3, "Site = \"a b 4\"\n", "");
        assertThat(starter.run(prepare)).isEqualTo(sites);
        assertThat(node.states()).containsExactly("free", "leased");
        assertThat(starter.run(scripts.resolve("job-wrapper") + " printenv SITE")
                        .out())
                .endsWith("7.0.slot7.gpus\n");
        Result ranks = starter.job("HOME=$PWD gpu-mpirun printenv CUDA_VISIBLE_DEVICES");
        assertThat(ranks.lines()).as(ranks.err()).containsExactly(uuid(1));
        Result shell = node.user("gpu-free").run();
        assertThat(shell.status()).isEqualTo(77);
        assertThat(shell.err()).contains("HTCondor hands out this node's GPUs", "request_gpus");

        assertThat(gpuleased("setup --undo").succeed()).contains("running jobs may still need");
        assertThat(node.gpus().modes()).containsOnly("default");
        assertThat(starter.run(prepare)).isEqualTo(sites);
        starter.kill();
        gpuleased("setup --undo").succeed();
        assertThat(files()).filteredOn(line -> !line.contains("/state")).isEqualTo(before);
    }

    @Test
    void theStartdHearsOfGpusThatJobsCannotHave() {
        gpuleased("setup").succeed();
        Running startd = startd();
        node.flags("--lend-gpus", true).start();
        Running shell = node.hold("");
        awaitOffline(startd, 0);
        shell.finish();
        node.admin("gpulease", "drain", "1").succeed();
        awaitOffline(startd, 1);

        startd.close();
        Running restarted = startd();
        assertThat(restarted.out()).as("what it starts with").startsWith("read \n");
        awaitOffline(restarted, 1);
        node.admin("gpulease", "resume", "1").succeed();
        Eventually.holds(() -> assertThat(restarted.out()).endsWith("\nread \n"));

        assertThat(Starter.of(node, 7, uuid(9)).prepare().out()).startsWith("HookStatusCode = 300");
        Eventually.holds(() -> assertThat(restarted.out()).endsWith("read " + uuid(9) + "\n"));

        assertThat(gpuleased("doctor").succeed())
                .contains("checked as an HTCondor node", "the starter runs gpulease's")
                .doesNotContain("STARTER_HIDE_GPU_DEVICES");
        assertThat(gpuleased("doctor --unrequested-jobs leave").run().out())
                .containsPattern("WARN +inventory +HTCondor hides all GPUs");
        Scratch.write(condorConfig, Scratch.read(condorConfig) + "STARTER_HIDE_GPU_DEVICES = False\n");
        assertThat(gpuleased("doctor --unrequested-jobs leave").run().out()).doesNotContain("HTCondor hides");
        Scratch.write(
                condorConfig, Scratch.read(condorConfig) + "USER_JOB_WRAPPER = /new\nMACHINE_RESOURCE_GPUS = 2\n");
        assertThat(gpuleased("doctor").run().out())
                .containsPattern("FAIL +hooks .*older than your USER_JOB_WRAPPER")
                .containsPattern("FAIL +inventory .*bare count");
        assertThat(gpuleased("setup").run().err()).contains("bare count");
    }

    @Test
    void undoLeavesTheDropInOfASharedDirectory() {
        gpuleased("setup").succeed();

        assertThat(gpuleased(Nfs.PRETEND, "setup --undo").succeed()).contains("99-gpulease.conf stays");

        assertThat(site.resolve("condor/config.d/99-gpulease.conf")).exists();
        assertThat(scripts).doesNotExist();
    }

    @Test
    void aKeywordThatTheSiteSetsLaterIsNoticed() {
        gpuleased("setup").succeed();
        Scratch.write(condorConfig, Scratch.read(condorConfig) + "STARTER_DEFAULT_JOB_HOOK_KEYWORD = SITE\n");

        assertThat(gpuleased("doctor").run().out()).containsPattern("FAIL +hooks .*older than your hook keyword");
        gpuleased("setup").succeed();
        assertThat(Scratch.read(scripts.resolve("config"))).doesNotContain("KEYWORD");
    }

    @Test
    void jobsFromBeforeSetupOrTheDaemonKeepTheirGpus() {
        Starter older = Starter.of(node, 7, uuid(0).substring(0, 12));
        older.begin("");
        gpuleased("setup").succeed();
        Starter newer = Starter.of(node, 8, uuid(1));
        newer.begin(scripts.resolve("job-wrapper").toString());
        node.flags("--lend-gpus", true).start();
        assertThat(node.user("gpu-free", "--no-wait").run().status()).isEqualTo(75);
        assertThat(node.states()).containsExactly("leased", "leased");
        Eventually.holds(
                () -> assertThat(node.runDir().resolve("jobs/8.0.slot8.gpus")).hasContent("n1-gpu1"));
        older.close();
        node.awaitStates("free", "leased");
        newer.close();
        node.awaitClean();
    }

    @Test
    void aDamagedRecordCostsNoJobItsGpuAndLeaksNone() {
        gpuleased("setup").succeed();
        node.start();
        Starter ended = Starter.of(node, 7, uuid(0));
        Starter running = Starter.of(node, 8, uuid(1));
        List.of(ended, running)
                .forEach(starter -> starter.begin(scripts.resolve("job-wrapper").toString()));
        node.awaitStates("leased", "leased");
        node.daemon().kill();
        ended.close();
        Scratch.write(node.runDir().resolve("jobs/7.0.slot7.json"), "{");
        Scratch.write(node.runDir().resolve("jobs/8.0.slot8.json"), "{");

        node.start();

        node.awaitStates("free", "leased");
        running.close();
        node.awaitClean();
    }

    private static void awaitOffline(Running startd, int index) {
        Eventually.holds(() -> assertThat(startd.out())
                .endsWith("read CUDA%d %s %s\n".formatted(index, uuid(index).substring(0, 12), uuid(index))));
    }
}
