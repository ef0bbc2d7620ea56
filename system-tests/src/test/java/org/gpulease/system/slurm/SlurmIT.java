package org.gpulease.system.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Snapshot;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.gpulease.system.mpi.Mpi;
import org.gpulease.system.mpi.Ranks;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs on a real Slurm. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SlurmIT {
    static final String EXCLUSIVE = "exclusive_process";
    static final String DEFAULT = "default";

    SlurmCluster cluster;

    @BeforeAll
    void startCluster() {
        cluster = new SlurmCluster();
        cluster.start();
    }

    @AfterEach
    void endJobs() {
        cluster.reset();
    }

    @AfterAll
    void stopCluster() {
        if (cluster != null) {
            cluster.close();
        }
    }

    @Test
    void ofThreeJobsOnTwoGpusTwoRunAndTheThirdWaits() {
        List<String> jobs = Stream.of(1, 2, 3)
                .map(number -> cluster.submit("-w n1 --gres=gpu:1 -J melt" + number, "$SEES; cat $PBS_GPUFILE"))
                .toList();

        assertThat(cluster.awaitReady(jobs.get(0))).containsExactly("n1:0", "n1-gpu0");
        assertThat(cluster.awaitReady(jobs.get(1))).containsExactly("n1:1", "n1-gpu0");
        assertThat(cluster.n1.gpus().modes()).containsExactly(EXCLUSIVE, EXCLUSIVE);
        cluster.awaitJob(jobs.get(2), "JobState=PENDING");
        Eventually.holds(() -> assertThat(Scratch.read(cluster.n1.runDir().resolve("leases/1+job+" + jobs.get(1))))
                .contains("melt2"));

        cluster.finish(jobs.get(1));
        assertThat(cluster.finish(jobs.get(2))).containsExactly("n1:1", "n1-gpu0");
        assertThat(cluster.n1.gpus().modes()).containsExactly(EXCLUSIVE, DEFAULT);
        Eventually.holds(() -> assertThat(cluster.n1
                        .admin("gpulease", "usage", "--by", "job", "--csv", "--job", jobs.get(1))
                        .succeed()
                        .lines())
                .as("the header and one row")
                .hasSize(2));
    }

    @Test
    void aConstraintPicksTheModelAndSlurmsNumbersAreTranslated() {
        assertThat(cluster.run("--constraint=V100 --exclude=n1 --gres=gpu:1", "hostname"))
                .containsExactly("n2");

        String job = cluster.submit(
                "--constraint=GTX1080Ti --gres=gpu:gtx1080ti:1",
                "scontrol -d show job $SLURM_JOB_ID | grep -o IDX:.; $SEES; gpufile devices; gpu-free");

        assertThat(cluster.awaitReady(job)).containsExactly("IDX:2", "n3:1", "0", "0");
        assertThat(cluster.n3.gpus().modes()).containsExactly(DEFAULT, EXCLUSIVE, DEFAULT);
    }

    /** The node's second job, so that its GPU is not the first. Each node has another kind of fence. */
    @ParameterizedTest
    @CsvSource({"n1, gpu:1, n1:1", "n2, gpu:1, n2:1", "n3, gpu:gtx1080:1, n3:2"})
    void aJobHasItsOwnGpuAsNumber0WhateverItsScriptDoes(String node, String gres, String own) {
        String options = "-w " + node + " --gres=" + gres;
        cluster.awaitReady(cluster.submit(options, ":"));

        List<String> lines = cluster.run(options, """
                echo $CUDA_VISIBLE_DEVICES $(gpu-free) $(gpufile devices) $(cat $PBS_GPUFILE) $(find /dev/nvidia? -readable | wc -l)
                $SEES
                srun $SEES
                gpulease run -- $SEES
                CUDA_VISIBLE_DEVICES=0 $SEES
                srun env -i CUDA_DEVICE_ORDER=PCI_BUS_ID $SEES
                env -i GPULEASE_RUN_DIR=$GPULEASE_RUN_DIR PATH=$PATH gpulease run -- $SEES""");

        assertThat(lines).containsExactly("0 0 0 " + node + "-gpu0 1", own, own, own, own, own, own);
    }

    @Test
    void slurmsOwnVariablesAreNumberedWithinOurFence() {
        cluster.awaitReady(cluster.submit("-w n3 --gres=gpu:gtx1080ti:1", ":"));

        String job = cluster.submit("-w n3 -n 2 --gres=gpu:2", """
                echo $CUDA_VISIBLE_DEVICES $SLURM_JOB_GPUS
                srun -n 1 printenv SLURM_STEP_GPUS
                srun --gpu-bind=single:1 sh -c 'echo $CUDA_VISIBLE_DEVICES $($SEES)' | sort""");

        assertThat(cluster.awaitReady(job)).containsExactly("0,1 0,1", "0,1", "0 n3:0", "1 n3:2");
    }

    /** Slurm gives the job GPU 1 of n1 and GPU 0 of n3. */
    @Test
    void aJobIsFencedOnAllOfItsNodesOrOnNone() {
        cluster.awaitReady(cluster.submit("-w n1 --gres=gpu:1", ":"));
        String options = "-w n1,n3 -N 2 --gres=gpu:1";
        String script = "srun sh -c 'echo $($SEES) $(find /dev/nvidia? -readable | wc -l) $(cat $PBS_GPUFILE)' | sort";

        assertThat(cluster.run(options, script)).containsExactly("n1:1 1 n1-gpu0 n3-gpu0", "n3:0 1 n1-gpu0 n3-gpu0");

        cluster.n3.daemon().kill();
        try {
            cluster.n3.startWith("--fence", false);
            assertThat(cluster.run(options, script))
                    .containsExactly("n1:1 2 n1-gpu1 n3-gpu0", "n3:0 3 n1-gpu1 n3-gpu0");
        } finally {
            cluster.n3.daemon().kill();
            cluster.n3.start();
        }
    }

    /** No step has run on n3, so Slurm has not run its Prolog. When it does, what the connection started goes on. */
    @Test
    void sshFromAJobLandsOnItsGpuWithOrWithoutAStep() {
        cluster.awaitReady(cluster.submit("-w n3 --gres=gpu:gtx1080:1", ":"));
        cluster.startSshd();

        String job = cluster.submit("-w n2,n3 -N 2 --gres=gpu:1 --comment=gpu-mode=default", """
                until ssh n3 /run/cuda-app >/dev/null; do sleep 0.2; done
                ssh n3 /run/cuda-app -c
                pid=$(ssh n3 '/run/cuda-app -w >/dev/null 2>&1 & echo $!')
                srun $SEES | sort
                ssh n3 kill -0 $pid""");

        assertThat(cluster.awaitReady(job)).containsExactly("n3 " + StandIn.uuid(2), "n2:0", "n3:2");
        assertThat(cluster.n3.gpus().modes()).containsExactly(EXCLUSIVE, DEFAULT, DEFAULT);
    }

    @Test
    void ranksKeepToTheirGpusOnANodeWhoseDaemonWentDownAfterAFencedJobBegan() {
        cluster.awaitReady(cluster.submit("-w n3 --gres=gpu:gtx1080:1", ":"));
        String job = cluster.submit("-w n1,n3 -N 2 --gres=gpu:1", "cat $PBS_GPUFILE");
        assertThat(cluster.awaitReady(job)).containsExactly("n1-gpu0", "n3-gpu0");
        cluster.n3.daemon().kill();
        try {
            String rank = Tree.HOME.resolve("libexec/gpulease-rank") + " --devices=0 " + job + " $SEES";
            assertThat(cluster.user("srun --jobid " + job + " --overlap -N 2 " + rank)
                            .succeed()
                            .lines())
                    .containsExactlyInAnyOrder("n1:0", "n3:2");
        } finally {
            cluster.n3.start();
        }
    }

    /** On n3 the job has both types of GPU, of which Slurm tells the Prolog only one. */
    @Test
    void tasksKeepTheGpusThatSlurmBoundThemTo() {
        for (String node : List.of("n2", "n3")) {
            assertThat(cluster.user("srun -w " + node + " -n 3 --gpus-per-task=1 $SEES")
                            .succeed()
                            .lines())
                    .containsExactlyInAnyOrder(node + ":0", node + ":1", node + ":2");
        }
    }

    @Test
    void aRankKeepsToTheUuidsThatItsLaunchWasGiven() {
        String rank = Tree.HOME.resolve("libexec/gpulease-rank") + " --devices=" + StandIn.uuid(1);

        assertThat(cluster.run("-w n2 --gres=gpu:2", rank + " $SLURM_JOB_ID $SEES"))
                .containsExactly("n2:1");
    }

    @Test
    void theAmberScriptRunsOnTwoNodesWithOnlyItsHeaderChanged() {
        // The nodes then differ, and Slurm tells the Prolog on n2 the GPUs of n1.
        cluster.awaitReady(cluster.submit("-w n2 --gres=gpu:1", ":"));

        String output = example("amber-across-nodes.pbs", "n1,n2");

        assertThat(Ranks.gpus(output)).containsExactlyInAnyOrder("n1-gpu0", "n1-gpu1", "n2-gpu0", "n2-gpu1");
        assertThat(output).contains("using the default compute mode").doesNotContain("as it is");
    }

    @Test
    void theScriptWithGpuFreeAndAPlainMpirunRunsToo() {
        assertThat(Ranks.gpus(example("legacy-gpu-free.pbs", "n1,n3")))
                .containsExactlyInAnyOrder("n1-gpu0", "n1-gpu1", "n3-gpu0", "n3-gpu1");
    }

    private String example(String name, String nodes) {
        String header = "#SBATCH --nodes=2 --ntasks-per-node=2 --gres=gpu:2\n";
        Scratch.write(
                cluster.home().resolve(name),
                Scratch.read(Tree.SOURCE.resolve("pbs-scripts").resolve(name)).replaceFirst("(#PBS .*\n)+", header));
        String job = cluster.user("sbatch --parsable -w " + nodes + " " + name)
                .env(Mpi.OPEN_MPI.environment())
                .succeed();
        cluster.awaitJob(job, "JobState=COMPLETED");
        return cluster.output(job);
    }

    @Test
    void aModeIsAskedForInTheCommentOrReachesNodesWhosePrologIsYetToRun() {
        String asked = cluster.submit("-w n3 --gres=gpu:gtx1080:1 --comment='run 7, GPU-Mode = Default'", ":");
        String mistaken = cluster.submit("-w n3 --gres=gpu:gtx1080:1 --comment=gpu-mode=fast", ":");
        String changed = cluster.submit("-w n1,n2 -N 2 --gres=gpu:1", "gpulease mode default && srun $SEES | sort");

        assertThat(cluster.awaitReady(asked)).isEmpty();
        assertThat(cluster.awaitReady(mistaken))
                .singleElement()
                .asString()
                .contains("'gpu-mode=fast' in this job's comment is ignored");
        assertThat(cluster.n3.gpus().modes()).containsExactly(DEFAULT, DEFAULT, EXCLUSIVE);
        assertThat(cluster.awaitReady(changed)).containsExactly("n1:0", "n2:0");
        for (TestNode node : List.of(cluster.n1, cluster.n2)) {
            assertThat(node.states().get(0)).isEqualTo("leased");
            assertThat(node.gpus().modes()).containsOnly(DEFAULT);
        }
    }

    @Test
    void neitherAJobWithoutGpusNorAShellGetsOne() {
        String refusal = "gpu-free: Slurm hands out this node's GPUs; ask sbatch or srun for --gres=gpu:N";

        assertThat(cluster.run(
                        "-w n1 --export=ALL,CUDA_VISIBLE_DEVICES=0,PBS_GPUFILE=" + cluster.n1.runDir() + "/jobs/1.gpus",
                        "$SEES; CUDA_VISIBLE_DEVICES=0 $SEES; echo ${PBS_GPUFILE-none}; gpu-free"))
                .containsExactly("n1:", "n1:", "none", refusal, "-1");
        assertThat(cluster.n1.user("gpu-free").run()).isEqualTo(new Result(77, "-1\n", refusal + "\n"));
        cluster.n1
                .user(Tree.HOME.resolve("libexec/slurm/prolog"))
                .env("SLURM_JOB_ID", 999)
                .env("SLURM_JOB_GPUS", 0)
                .env("SLURM_JOB_USER", "root")
                .run();
        assertThat(cluster.n1.states()).containsOnly("free");
    }

    @Test
    void slurmHearsOfDrainedAndFailedGpusAndOfTheirReturn() {
        TestNode node = cluster.n3;
        node.admin("gpulease", "drain", "1", "--reason", "new fans").succeed();
        cluster.awaitState(node, "drained gpulease: GPU 1 drained \\(.*new fans.*");
        node.admin("gpulease", "resume", "1").succeed();
        cluster.awaitState(node, "idle none");

        node.gpus().setFault(2, "15");
        cluster.awaitState(node, "drained gpulease: GPU 2 failed .*");
        node.gpus().setFault(2, "");
        node.admin("gpulease", "resume", "2").succeed();
        cluster.awaitState(node, "idle none");
    }

    @Test
    void anAdminsDrainIsNeitherChangedNorLifted() {
        TestNode node = cluster.n3;
        node.admin("gpulease", "drain", "0").succeed();
        cluster.awaitState(node, "drained gpulease: .*");
        cluster.slurm("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=new disk");

        node.admin("gpulease", "drain", "1").succeed();
        node.admin("gpulease", "resume", "--all").succeed();

        Awaitility.await()
                .during(Duration.ofSeconds(2))
                .untilAsserted(() -> assertThat(cluster.state(node)).isEqualTo("drained new disk"));
        cluster.slurm("scontrol", "update", "NodeName=n3", "State=RESUME");
    }

    @Test
    void aJobIsNotGivenAGpuThatSomeoneIsOn() {
        Running intruder = cluster.n1.user("cat").start();
        cluster.n1.gpus().addProcess(0, intruder.pid());

        String job = cluster.submit("-w n1 --gres=gpu:2", "echo ran");

        cluster.awaitJob(job, "JobState=PENDING", "Restarts=1");
        cluster.awaitState(
                cluster.n1, "drained gpulease: GPU 0 busy \\(used without a lease by pid " + intruder.pid() + ".*");
        assertThat(cluster.output(job)).doesNotContain("ran\n");
        cluster.slurm("scancel", job);
        intruder.finish();
    }

    @Test
    void whatAJobLeavesOnItsGpuIsEnded() {
        // Once its parent has gone, Slurm no longer knows the process.
        String job = cluster.submit(
                "-w n1 --gres=gpu:1",
                "(setsid sleep 300 & echo $! | tee /run/stand-in/gpu0/processes; gpulease status >/dev/null; sleep 1)");

        String pid = cluster.finish(job).get(0);

        cluster.n1.daemon().awaitErr("job " + job + " has ended and left it on a GPU");
        cluster.n1.awaitClean();
        assertThat(Scratch.read(Path.of("/proc", pid, "cmdline"))).isEmpty();
    }

    @Test
    void aSkippedEpilogLeaksNothing() {
        Path wrapper = cluster.confDir(cluster.n1).resolve("gpulease-epilog");
        String script = Scratch.read(wrapper);
        Scratch.write(wrapper, "#!/bin/sh\n");
        try {
            cluster.run("-w n1 --gres=gpu:2", ":");
            String next = cluster.submit("-w n1 --gres=gpu:2", "$SEES");
            assertThat(cluster.finish(next)).containsExactly("n1:0,1");
            cluster.awaitJob(next, "Restarts=0");
            cluster.n1.awaitClean();
        } finally {
            Scratch.write(wrapper, script);
        }
    }

    @Test
    void withTheDaemonDownJobsRunAndItCatchesUpLater() {
        TestNode node = cluster.n3;
        String ending = cluster.submit("-w n3 --gres=gpu:gtx1080:1", ":");
        cluster.awaitReady(ending);
        node.daemon().kill();

        cluster.finish(ending);
        assertThat(node.admin("env", "--block-signal=PIPE", Tree.HOME.resolve("libexec/slurm/epilog"))
                        .env("SLURM_JOB_ID", ending)
                        .env("SLURM_JOB_GPUS", 0)
                        .run()
                        .status())
                .as("the Epilog without its wrapper")
                .isZero();
        String missed = cluster.submit("-w n3 --gres=gpu:gtx1080ti:1", "$SEES");
        assertThat(cluster.run("-w n3", "$SEES")).containsExactly("n3:");
        assertThat(cluster.awaitReady(missed)).containsExactly("n3:1");
        assertThat(cluster.state(node)).isEqualTo("mixed none");

        node.start();
        node.awaitStates("free", "leased", "free");
        assertThat(cluster.user("srun --jobid " + missed + " --overlap sh -c 'gpu-free; cat $PBS_GPUFILE'")
                        .succeed())
                .isEqualTo("1\nn3-gpu1");
    }

    @Test
    void jobsThatBeganBeforeSetupAreLeasedTheGpusThatTheyUse() {
        TestNode node = cluster.n3;
        node.daemon().kill();
        Path hooksOff = Scratch.write(node.dir().resolve("state/slurm-hooks-off"), "");
        // Slurm means GPU 1 by its number 2. And CUDA's device 0 is the fastest, which is GPU 1.
        String idle = cluster.submit("-w n3 --gres=gpu:gtx1080ti:1", "echo $CUDA_VISIBLE_DEVICES");
        String busy = cluster.submit(
                "-w n3 --gres=gpu:gtx1080:1", "echo $CUDA_VISIBLE_DEVICES; echo $$ >/run/stand-in/gpu1/processes");
        assertThat(cluster.awaitReady(idle)).containsExactly("2");
        assertThat(cluster.awaitReady(busy)).containsExactly("0");
        Scratch.delete(hooksOff);

        node.start();

        node.awaitStates("free", "leased", "leased");
        assertThat(cluster.user("for job in %s %s; do srun --jobid $job --overlap $SEES; done".formatted(idle, busy))
                        .succeed())
                .isEqualTo("n3:2\nn3:1");
        cluster.awaitState(node, "draining gpulease: job [0-9]+ began before setup, .*");
    }

    @Test
    void aJobThatTheLastReleaseStartedKeepsItsRankAgent() {
        String job = cluster.submit("-w n1,n2 -N 2 --gres=gpu:1", "srun true");
        cluster.awaitReady(job);
        cluster.n1.daemon().kill();
        // 0.2.0 left the same files, but for this one.
        Scratch.delete(cluster.n1.runDir().resolve("jobs/" + job + ".starter"));

        cluster.n1.start();

        String task = "srun --jobid " + job
                + " --overlap -N 1 -n 1 -w n1 printenv OMPI_MCA_orte_fork_agent CUDA_VISIBLE_DEVICES";
        Eventually.holds(() -> assertThat(cluster.user(task).run().out()).endsWith("/gpulease-rank " + job + "\n0\n"));
    }

    @Test
    void aLentGpuIsKeptFromJobsEvenWithTheDaemonDown() {
        TestNode node = cluster.n2;
        node.daemon().kill();
        node.startWith("--lend-gpus", "true");
        Running shell = node.hold("");
        cluster.awaitState(node, "drained gpulease: GPU 0 borrowed .*");

        node.daemon().kill();
        cluster.slurm("scontrol", "update", "NodeName=n2", "State=RESUME");
        Result job = cluster.user("srun -w n2 --gres=gpu:1 echo ran").run();

        assertThat(job.status()).isNotZero();
        assertThat(job.out()).contains("a GPU of n2 is held outside Slurm").doesNotContain("ran\n");
        cluster.awaitState(node, "idle none");
        shell.finish();
        node.start();
    }

    @Test
    void setupKeepsTheSitesHooksAndUndoGivesBackEveryByte() {
        TestNode node = cluster.n1;
        List<String> siteHooks = List.of("prolog.d/second", "prolog.d/first", "task-prolog", "epilog");
        assertThat(siteHooksOf("exclusive_process ours")).isEqualTo(siteHooks);
        assertThat(cluster.tool(node, "setup").succeed())
                .contains("This is a Slurm node and Slurm's controller.", "Nothing needs to change.");
        assertThat(cluster.tool(node, "doctor").run().out())
                .contains("slurmctld answers", "reach gpulease", "the driver's 2 GPUs")
                .doesNotContain("FAIL");
        List<String> setUp = Snapshot.of(node.host(), cluster.confDir(node));
        node.admin("gpulease", "drain", "1").succeed();
        cluster.awaitState(node, "drained gpulease: .*");

        assertThat(cluster.tool(node, "setup", "--undo").succeed()).contains("drained for gpulease: GPU 1 drained");

        cluster.awaitState(node, "idle none");
        assertThat(Scratch.read(cluster.confDir(node).resolve("slurm.conf"))).isEqualTo(cluster.siteConf(node));
        assertThat(Snapshot.of(node.host(), cluster.confDir(node)))
                .noneMatch(line -> line.contains("/slurm/gpulease-"));
        assertThat(siteHooksOf("default ours")).isEqualTo(siteHooks);
        assertThat(cluster.tool(node, "doctor").run().out()).contains("slurm.conf does not name gpulease's Prolog");

        cluster.tool(node, "setup").succeed();
        node.start();
        node.admin("gpulease", "resume", "1").succeed();
        assertThat(Snapshot.of(node.host(), cluster.confDir(node))).isEqualTo(setUp);
        assertThat(siteHooksOf("exclusive_process ours")).isEqualTo(siteHooks);
    }

    /** Runs a job on n1, which must see this mode and the site's variable. */
    private List<String> siteHooksOf(String seen) {
        String job = cluster.submit("-w n1 --gres=gpu:1", "echo $(cat /run/stand-in/gpu0/mode) $SITE");
        assertThat(cluster.finish(job)).containsExactly(seen);
        return Scratch.read(cluster.siteLog)
                .lines()
                .filter(line -> line.startsWith(job + " "))
                .map(line -> line.substring(job.length() + 1))
                .toList();
    }
}
