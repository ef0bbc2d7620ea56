package org.gpulease.system.ssh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.Sshd.ANN;
import static org.gpulease.system.harness.Sshd.BOB;
import static org.gpulease.system.ssh.BusyCluster.SEES;
import static org.gpulease.system.ssh.BusyCluster.all;
import static org.gpulease.system.ssh.BusyCluster.share;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Sshd;
import org.gpulease.system.mpi.Mpi;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What a job starts through a real sshd lands on that job's GPUs, and ends with it. */
@ParameterizedClass
@EnumSource(FencedCluster.Cgroups.class)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SshIT {
    private static BusyCluster site;

    @Parameter
    FencedCluster.Cgroups cgroups;

    @BeforeParameterizedClassInvocation
    static void start(FencedCluster.Cgroups cgroups) {
        site = new BusyCluster(cgroups);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        if (site != null) {
            site.close();
        }
    }

    @Test
    void aConnectionJoinsTheJobThatItComesFrom() {
        for (PretendJob job : List.of(site.first, site.second)) {
            String script = "ssh n2 $0; ssh n1 $0; env -i ssh localhost $0; ssh n2 ssh n1 $0".replace("$0", SEES);
            String here = share(job, site.n1);
            assertThat(job.script(script).run().lines()).containsExactly(share(job, site.n2), here, here, here);
        }
        assertThat(site.first
                        .script("ssh n2 CUDA_VISIBLE_DEVICES=0 /run/cuda-app")
                        .succeed())
                .isEqualTo(share(site.first, site.n2));
    }

    @Test
    void rootsLoginsAndThoseFromOutsideAJobAreUntouched() {
        String script = "ssh $0 '%s; cat /proc/self/cgroup'".formatted(SEES);
        String cgroups = site.n2.admin("cat", "/proc/self/cgroup").succeed();
        assertThat(site.login(script.replace("$0", "n2")).succeed()).isEqualTo(all(site.n2) + "\n" + cgroups);
        assertThat(site.first.script(script.replace("$0", "root@n2")).succeed())
                .isEqualTo(all(site.n2) + "\n" + cgroups);
        assertThat(site.login("ssh n1 " + SEES).succeed()).isEqualTo(all(site.n1));
    }

    @Test
    void aJobOpensNoGpuWhereItHasNone() {
        PretendJob withoutGpus = site.submit(ANN, "43.head", "nodes=2", "n1", "n2");
        assertThat(withoutGpus.script("ssh n2 /run/cuda-app").run().out()).isEqualTo("n2 no CUDA device\n");
        withoutGpus.end();
        assertThat(site.first.script("ssh bob@n2 /run/cuda-app").run().out()).isEqualTo("n2 no CUDA device\n");
    }

    @Test
    void ranksSeeTheirOwnHostsShare() {
        String here = share(site.first, site.n1);
        String there = share(site.first, site.n2);
        for (Mpi mpi : Mpi.values()) {
            for (String launcher : List.of("mpirun -n 3 -machinefile $PBS_NODEFILE ", "gpu-mpirun ")) {
                String ranks = site.first
                        .script(launcher + SEES)
                        .env(mpi.environment())
                        .unset("GPULEASE_RUN_DIR")
                        .succeed();
                assertThat(ranks.lines()).as("%s: %s", mpi, launcher).containsExactlyInAnyOrder(here, here, there);
            }
        }
    }

    @Test
    void parallelFarmsTasksOverAllOfTheJobsGpus() {
        Path seen = Scratch.permit(Scratch.write(site.n1.dir().resolve("seen"), ""), "rw-rw-rw-");
        // No task ends before three GPUs have had one, so none can take them all in turn.
        Path task = Scratch.script(site.n1.dir().resolve("task"), """
                #!/bin/sh -e
                /run/cuda-app >>%1$s
                until [ "$(sort -u %1$s | wc -l)" -ge 3 ]; do sleep 0.1; done
                """.formatted(seen));
        site.first
                .script("parallel -j 2 --sshloginfile $PBS_NODEFILE gpulease run -- " + task + " ::: 1 2 3 4 5")
                .succeed();

        List<String> own = Stream.of(site.n1, site.n2)
                .flatMap(node -> Stream.of(share(site.first, node).substring(3).split(",", -1))
                        .map(uuid -> node.host().name() + " " + uuid))
                .toList();
        assertThat(Scratch.read(seen).lines()).hasSize(5).hasSameElementsAs(own);
    }

    @Test
    void theOwnerEntersAJob() {
        String show = "-- sh -c 'echo $PBS_JOBID $CUDA_VISIBLE_DEVICES; unset CUDA_VISIBLE_DEVICES; " + SEES + "'";
        assertThat(site.login("gpulease enter 41 " + show).run().lines())
                .containsExactly("41.head 0,1", share(site.first, site.n1));
        assertThat(site.login("echo 'gpulease run -n 2 -- " + SEES + "' | ssh n2 gpulease enter 42.head")
                        .succeed())
                .isEqualTo(share(site.second, site.n2));
        assertThat(site.login("gpulease enter 41 -- sh -c 'cat $PBS_NODEFILE $PBS_GPUFILE; exit 7'")
                        .run())
                .isEqualTo(new Result(7, "n1\nn1\nn2\nn1-gpu0\nn1-gpu1\nn2-gpu0\n", ""));
    }

    @Test
    void nobodyElseEntersOrCallsTheHook() {
        assertRefused(site.login("gpulease enter 41 -- echo in").as(BOB).run(), 77, "is ann's");
        assertRefused(site.second.script("gpulease enter 41 -- echo in").run(), 77, "in job 42.head");
        assertRefused(site.login("gpulease enter 4 -- echo in").run(), 1, "41.head, 42.head");
        assertRefused(site.login("gpulease enter").run(), 2, "JOB");
        assertRefused(
                site.login("PAM_TYPE=open_session PAM_USER=ann " + Sshd.HOOK).run(), 77, "only sshd, as root");
    }

    private static void assertRefused(Result result, int status, String text) {
        assertThat(result.status()).as("%s", result).isEqualTo(status);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains(text);
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void whatSshLeftOnTheJobsGpusEndsWithItAndNothingElseDoes() {
        String detached = "ssh n2 'setsid %s </dev/null >/dev/null 2>&1 & echo $!'";
        ProcessHandle stray = process(
                site.first.script(detached.formatted("/run/cuda-app -w")).succeed());
        ProcessHandle withoutGpu =
                process(site.first.script(detached.formatted("sleep 600")).succeed());
        Running otherJobs = site.second.script("ssh -tt n2 /run/cuda-app -w").start();
        try {
            otherJobs.awaitLines(1);
            Eventually.holds(
                    () -> assertThat(site.n2.column("processes").toString()).contains("" + stray.pid()));
            site.first.end();
            Eventually.holds(() -> assertThat(stray.info().command()).isEmpty());
            assertThat(withoutGpu.info().command()).isPresent();
            assertThat(otherJobs.isAlive()).isTrue();
        } finally {
            Stream.of(stray, withoutGpu).forEach(ProcessHandle::destroyForcibly);
        }

        site.second.end();
        site.bobs.end();
        otherJobs.finish();
        site.n2.awaitClean();
        Eventually.holds(() -> assertThat(site.cluster.fenceCgroups()).isEmpty());
    }

    private static ProcessHandle process(String pid) {
        return ProcessHandle.of(Long.parseLong(pid)).orElseThrow();
    }
}
