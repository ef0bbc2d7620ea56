package org.gpulease.system.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.gpulease.system.setup.Nfs;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Set-up and doctor on two nodes that share one slurm.conf, with pretend Slurm programs. */
class SlurmSetupIT {
    private static final String NODES = "NodeName=n[1-2] Gres=gpu:2\n";
    private static final Path OURS = Tree.HOME.resolve("libexec/slurm");

    private final Network network = new Network("n1", "n2");
    private final TestNode n1 = new TestNode(network.host("n1"), StandIn.v100s(2));
    private final TestNode n2 = new TestNode(network.host("n2"), StandIn.v100s(2));
    private final Path site = n1.dir().resolve("site");
    private final Path conf = site.resolve("slurm.conf");

    /** Each host has a directory of its own there. */
    private final Path own = site.resolve("own");

    @BeforeEach
    void install() {
        Scratch.write(conf, NODES);
        Scratch.write(site.resolve("gres.conf"), "Name=gpu File=/dev/nvidia[0-1]\n");
        Scratch.script(site.resolve("bin/scontrol"), "#!/bin/sh\necho State=IDLE\n");
        Scratch.script(site.resolve("bin/sinfo"), "#!/bin/sh\n");
        Launch.of("cp", "/bin/bash", site.resolve("bin/slurmd")).succeed();
        for (TestNode node : List.of(n1, n2)) {
            node.admin("sh", "-ec", """
                    mkdir -p $0
                    mount -t tmpfs -o mode=755 own $0
                    printf '%s\\n' "run-dir = $0/run" "state-dir = $0/state" "slurm-conf = $1" \\
                      "slurm-bin = ${1%/*}/bin" >$0/gpulease.conf
                    """, own, conf).succeed();
        }
    }

    @AfterEach
    void stop() {
        try (network;
                n1) {
            n2.close();
        }
    }

    private Launch gpuleased(TestNode node, String words) {
        return gpuleased(node, "", words);
    }

    private Launch gpuleased(TestNode node, String first, String words) {
        return node.admin("sh", "-ec", "%s exec gpuleased %s --config %s/gpulease.conf".formatted(first, words, own))
                .env(node.gpus().environment());
    }

    @Test
    void aNodeWhoseFileAnotherHasEditedRereadsItOnce() {
        Running slurmd = n2.admin(site.resolve("bin/slurmd"), Tree.fixture("slurm/slurmd"))
                .start();
        slurmd.awaitLines(1);
        gpuleased(n1, "setup").succeed();
        String edited = Scratch.read(conf);

        gpuleased(n2, "setup").succeed();

        slurmd.awaitLines(2);
        assertThat(Scratch.read(conf)).isEqualTo(edited);
        assertThat(gpuleased(n2, "setup").succeed()).contains("Nothing needs to change.");
    }

    @Test
    void undoingOneNodeLeavesASharedFileToTheOthers() {
        String sites = NODES + "TaskProlog=" + Scratch.script(site.resolve("task"), "#!/bin/sh\necho site\n") + "\n";
        Scratch.write(conf, sites);
        gpuleased(n1, "setup").succeed();
        gpuleased(n2, "setup").succeed();
        String edited = Scratch.read(conf);

        String said = gpuleased(n1, Nfs.PRETEND, "setup --undo").succeed();

        assertThat(Scratch.read(conf)).isEqualTo(edited);
        assertThat(taskProlog(n1)).endsWith("site").doesNotContain("CUDA");
        assertThat(taskProlog(n2)).endsWith("site").contains("CUDA");
        assertThat(gpuleased(n1, "doctor").run().out()).contains("turned gpulease's hooks off");

        gpuleased(n1, "setup").succeed();
        assertThat(taskProlog(n1)).contains("CUDA");

        n1.admin("sh", "-ec", said.replaceFirst("(?s).*run: (sed .*); scontrol reconfigure.*", "$1"))
                .succeed();
        assertThat(Scratch.read(conf)).isEqualTo(sites);
    }

    @Test
    void undoWorksWhereNoMountsAreListedAsInAChroot() {
        gpuleased(n1, "setup").succeed();

        gpuleased(n1, "mount --bind /dev/null /proc/$$/mounts;", "setup --undo").succeed();

        assertThat(Scratch.read(conf)).isEqualTo(NODES);
    }

    private String taskProlog(TestNode node) {
        return node.user(site.resolve("gpulease-task-prolog"))
                .env("SLURM_JOB_ID", 7)
                .succeed();
    }

    @Test
    void nodesCanShareOneGresConf() {
        Scratch.write(
                site.resolve("gres.conf"),
                gpuleased(n1, "generate slurm-gres --with-node-name").succeed() + "\n"
                        + gpuleased(n2, "generate slurm-gres --with-node-name").succeed());

        assertThat(Scratch.read(site.resolve("gres.conf")).lines().filter(line -> !line.startsWith("#")))
                .map(line -> line.replaceFirst(" Type=.*", ""))
                .containsExactly(
                        "NodeName=n1 Name=gpu", "NodeName=n1 Name=gpu", "NodeName=n2 Name=gpu", "NodeName=n2 Name=gpu");
        assertThat(gpuleased(n2, "doctor").run().out()).contains("Slurm has the driver's 2 GPUs");
    }

    @Test
    void hooksThatTheSitesScriptsCallAreLeftAsTheyAre() {
        Scratch.script(site.resolve("prolog.d/gpus"), "#!/bin/sh\n" + OURS + "/prolog\n");
        Scratch.script(site.resolve("epilog"), "#!/bin/sh\nexec " + OURS + "/epilog\n");
        String byHand = NODES
                + "Prolog=%1$s/prolog.d/*\nEpilog=%1$s/epilog\nTaskProlog=%2$s/task-prolog\n".formatted(site, OURS);
        Scratch.write(conf, byHand);

        assertThat(gpuleased(n1, "doctor").run().out()).contains("the Prolog, Epilog and TaskProlog reach gpulease");
        gpuleased(n1, "setup").succeed();
        assertThat(Scratch.read(conf)).isEqualTo(byHand);
        assertThat(gpuleased(n1, "setup --undo").run().err()).contains("your own Prolog=" + site + "/prolog.d/* runs");
    }

    @Test
    void aHookThatOnlyLooksLikeOursIsChained() {
        Path sites = Scratch.script(site.resolve("libexec/slurm/prolog"), "#!/bin/sh\n# Åsa: " + OURS + "/prolog\n");
        Scratch.write(conf, NODES + "Prolog=" + sites + "\n");

        assertThat(gpuleased(n1, "setup").succeed()).contains("write the Prolog, which also runs " + sites);
    }

    @Test
    void aRepeatedOrContinuedHookIsRefused() {
        String continued = NODES + "Prolog=\\\n  /bin/true\n";
        Scratch.write(conf, continued);
        assertThat(gpuleased(n1, "setup").run().err()).contains("give it a line of its own");
        assertThat(Scratch.read(conf)).isEqualTo(continued);

        Scratch.write(conf, NODES + "Epilog=/bin/true\n");
        gpuleased(n1, "setup").succeed();
        Scratch.write(conf, Scratch.read(conf) + "Epilog=/bin/sync\n");
        assertThat(gpuleased(n1, "doctor").run().out()).containsPattern("(?i)warn +hooks .*several Epilog lines");
        assertThat(gpuleased(n1, "setup").run().err()).contains("several Epilog lines (/bin/true, /bin/sync)");
    }

    @Test
    void setupTellsOfRunningJobsOnlyWhereNumbersAreTranslated() {
        assertThat(gpuleased(n1, "setup --dry-run").succeed()).doesNotContain("drain the node until");
        Scratch.write(site.resolve("gres.conf"), "Name=gpu File=/dev/nvidia1\nName=gpu File=/dev/nvidia0\n");
        assertThat(gpuleased(n1, "setup --dry-run").succeed()).contains("drain the node until");
    }
}
