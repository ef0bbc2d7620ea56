package org.gpulease.system.ssh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.Sshd.ANN;
import static org.gpulease.system.ssh.BusyCluster.SEES;
import static org.gpulease.system.ssh.BusyCluster.all;
import static org.gpulease.system.ssh.BusyCluster.share;

import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Sshd;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Whatever is broken, a login works, and says nothing of it. */
class LockOutIT {
    private final BusyCluster site = new BusyCluster(FencedCluster.Cgroups.V2);

    @AfterEach
    void stop() {
        site.close();
    }

    private Result fromTheJob() {
        return site.first.script("ssh n2 " + SEES).run();
    }

    @Test
    void loginsOutlastEveryFault() {
        var fenced = new Result(0, share(site.first, site.n2) + "\n", "");
        var unfenced = new Result(0, all(site.n2) + "\n", "");

        site.n1.daemon().signal("STOP");
        assertThat(site.login("ssh n2 'echo in; /run/cuda-app 2>&1'").run().out())
                .as("the source is silent, and the user has jobs on both hosts")
                .startsWith("in\n")
                .contains("no CUDA device");
        site.n1.daemon().signal("CONT");
        site.n2.daemon().awaitErr("a connection of ann gets no GPU");

        site.n2.daemon().signal("STOP");
        assertThat(fromTheJob()).as("the daemon hangs").isEqualTo(unfenced);
        site.n2.daemon().signal("CONT");
        Eventually.holds(() -> assertThat(fromTheJob()).isEqualTo(fenced));

        site.bobs.end();
        site.n1.daemon().kill();
        assertThat(site.login("ssh bob@n2 " + SEES).run())
                .as("the source is down, and the user has no job here")
                .isEqualTo(unfenced);
        site.n1.start();

        Sshd.write(site.n2, "/etc/pam.d/sshd", Sshd.pamFile(Sshd.hookLine("/gone/libexec/ssh/adopt")));
        assertThat(fromTheJob()).as("the hook is missing").isEqualTo(unfenced);
        Sshd.write(site.n2, "/etc/pam.d/sshd", Sshd.pamFile(Sshd.hookLine(Sshd.HOOK)));

        site.n2.daemon().kill();
        assertThat(fromTheJob()).as("the daemon is down").isEqualTo(unfenced);
        Scratch.delete(site.n2.runDir());
        assertThat(fromTheJob()).as("the daemon is removed").isEqualTo(unfenced);
    }

    @Test
    void onlyJobsOfOneHostAreFencedWhereSshdDoesNotRunTheHook() {
        site.first.end();
        site.second.end();
        Sshd.write(site.n2, "/etc/pam.d/sshd", Sshd.pamFile(""));
        String opens = "unset CUDA_VISIBLE_DEVICES; " + SEES;

        assertThat(site.submit(ANN, "43.head", "nodes=2:gpus=1", "n1", "n2").script(opens).succeed())
                .isEqualTo(all(site.n1));
        var alone = site.submit(ANN, "44.head", "nodes=1:gpus=1", "n2");
        assertThat(alone.script(opens).succeed()).isEqualTo(share(alone, site.n2));
    }
}
