package org.gpulease.system.ssh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.Sshd.ANN;
import static org.gpulease.system.ssh.BusyCluster.SEES;
import static org.gpulease.system.ssh.BusyCluster.all;
import static org.gpulease.system.ssh.BusyCluster.share;

import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Sshd;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** Whatever is broken, a login works, and says nothing of it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LockOutIT {
    private BusyCluster site;
    private Result fenced;
    private Result unfenced;

    @BeforeAll
    void start() {
        site = new BusyCluster(FencedCluster.Cgroups.any());
        site.bobs.end();
        fenced = new Result(0, share(site.first, site.n2) + "\n", "");
        unfenced = new Result(0, all(site.n2) + "\n", "");
    }

    @AfterAll
    void stop() {
        if (site != null) {
            site.close();
        }
    }

    @AfterEach
    void mendPam() {
        givePam(Sshd.hookLine(Sshd.HOOK));
    }

    private void givePam(String ours) {
        Sshd.write(site.n2, "/etc/pam.d/sshd", Sshd.pamFile(ours));
    }

    private Result fromTheJob() {
        return site.first.script("ssh n2 " + SEES).run();
    }

    @Test
    void aSilentSourceCostsOnlyItsJobsUsersTheirGpus() {
        site.n1.daemon().signal("STOP");
        Result anns = fromTheJob();
        Result bobs = site.login("ssh bob@n2 " + SEES).run();
        site.n1.daemon().signal("CONT");

        assertThat(anns).isEqualTo(new Result(1, "n2 no CUDA device\n", ""));
        assertThat(bobs).isEqualTo(unfenced);
        site.n2.daemon().awaitErr("a connection of ann gets no GPU");
    }

    @Test
    void aHungDaemonIsGivenUp() {
        site.n2.daemon().signal("STOP");
        Result meanwhile = fromTheJob();
        site.n2.daemon().signal("CONT");

        assertThat(meanwhile).isEqualTo(unfenced);
        Eventually.holds(() -> assertThat(fromTheJob()).isEqualTo(fenced));
    }

    @Test
    void withTheHookMissingOnlyJobsOfOneHostAreFenced() {
        givePam(Sshd.hookLine("/gone/libexec/ssh/adopt"));
        assertThat(fromTheJob()).isEqualTo(unfenced);

        String opens = "unset CUDA_VISIBLE_DEVICES; " + SEES;
        PretendJob spread = site.submit(ANN, "43.head", "nodes=2:gpus=1", "n1", "n2");
        assertThat(spread.script(opens).succeed()).isEqualTo(all(site.n1));
        spread.end();
        PretendJob alone = site.submit(ANN, "44.head", "nodes=1:gpus=1", "n2");
        assertThat(alone.script(opens).succeed()).isEqualTo(share(alone, site.n2));
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void daemonsMayBeDownOrRemoved() {
        site.n1.daemon().kill();
        assertThat(fromTheJob().out()).isEqualTo("n2 no CUDA device\n");
        site.n2.daemon().kill();
        assertThat(fromTheJob()).isEqualTo(unfenced);
        Scratch.delete(site.n2.runDir());
        assertThat(fromTheJob()).isEqualTo(unfenced);
    }
}
