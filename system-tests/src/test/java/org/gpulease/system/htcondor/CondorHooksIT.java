package org.gpulease.system.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.StandIn.instanceUuid;
import static org.gpulease.system.harness.StandIn.uuid;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** HTCondor's hooks and job wrapper, called by a pretend starter. */
class CondorHooksIT {
    private static final Result SILENT = new Result(0, "", "");
    private static final String EXCLUSIVE = "exclusive_process";

    private final TestNode node = new TestNode(4);

    @AfterEach
    void stop() {
        node.close();
    }

    @Test
    void aJobHasItsGpusAsUnderTorque() {
        node.start();
        String uuids = uuid(1) + "," + uuid(3);
        Starter starter = Starter.of(node, 7, uuids);
        assertThat(starter.prepare()).isEqualTo(SILENT);
        assertThat(starter.prepare()).as("repeated").isEqualTo(SILENT);
        assertThat(node.gpus().modes()).containsExactly("default", EXCLUSIVE, "default", EXCLUSIVE);
        assertThat(node.admin("gpulease", "status").succeed()).contains("7.0.slot7", Launch.USER);

        Result job = starter.job("""
                echo $CUDA_VISIBLE_DEVICES
                cat $PBS_GPUFILE
                gpu-free
                gpufile devices
                gpulease run -n 1 -- gpulease run -n 1 -- printenv CUDA_VISIBLE_DEVICES
                gpu-free -n 3 2>/dev/null
                exit 5
                """);
        assertThat(job.lines()).as(job.err()).containsExactly(uuids, "n1-gpu1", "n1-gpu3", "1,3", uuids, "1", "-1");
        assertThat(job.status()).isEqualTo(5);

        assertThat(starter.exit()).isEqualTo(SILENT);
        assertThat(node.gpus().modes()).containsOnly("default");
        node.awaitClean();
    }

    @Test
    void htcondorsChoiceOfMigInstancesStands() {
        node.gpus().setFigure(0, "mig", 11);
        String assigned = instanceUuid(0, 0) + "," + instanceUuid(0, 1);
        Starter starter = Starter.of(node.start(), 7, assigned);
        assertThat(starter.prepare()).isEqualTo(SILENT);
        assertThat(node.states()).containsExactly("drained", "free", "free", "free", "leased", "leased");
    }

    @Test
    void eachOfHtcondorsNamesAndModesIsUnderstood() {
        node.start();
        Starter shortUuid = Starter.of(node, 1, uuid(0).substring(0, 12), "gpucomputemode = \"Shared\"");
        assertThat(shortUuid.prepare()).isEqualTo(SILENT);
        Starter numbered = Starter.of(node, 2, "CUDA2,CUDA3");
        assertThat(numbered.prepare()).isEqualTo(SILENT);
        assertThat(numbered.job("echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER").out())
                .isEqualTo("2,3 PCI_BUS_ID\n");
        assertThat(node.states()).containsExactly("leased", "free", "leased", "leased");
        assertThat(node.gpus().modes()).containsExactly("default", "default", EXCLUSIVE, EXCLUSIVE);

        assertThat(Starter.of(node, 3, uuid(1), "GpuComputeMode = \"$(id) \\\"x\"")
                        .prepare()
                        .out())
                .startsWith(
                        "HookStatusCode = 1\nHookStatusMessage = \"gpulease: GpuComputeMode is '$(id) \\\"x'; make");
        Starter cpu = Starter.of(node, 4, "10000");
        assertThat(cpu.prepare()).isEqualTo(SILENT);
        assertThat(cpu.job("echo $CUDA_VISIBLE_DEVICES ${PBS_GPUFILE-none}").out())
                .isEqualTo("-1 none\n");
    }

    @Test
    void aKilledStarterLeaksNothingEvenAcrossARestart() {
        node.start();
        Starter starter = Starter.of(node, 7, uuid(2));
        // With no prepare hook, the wrapper takes the lease.
        assertThat(starter.job("cat $PBS_GPUFILE").out()).isEqualTo("n1-gpu2\n");
        node.daemon().kill();
        assertThat(Starter.of(node, 7, uuid(3)).job("echo ${PBS_GPUFILE-none}").out())
                .as("a later run")
                .isEqualTo("none\n");
        node.start();
        assertThat(starter.job("gpu-free").out()).isEqualTo("2\n");
        starter.kill();
        node.awaitClean();
    }

    @Test
    void aJobWhoseGpuIsTakenGoesBackToIdle() {
        node.start();
        Running holder = node.hold("");
        Starter starter = Starter.of(node, 7, uuid(0) + "," + uuid(1));
        Result refused = starter.run(Starter.HOOKS.resolve("prepare-job") + " --then echo site");
        assertThat(refused.status()).isNotZero();
        assertThat(refused.out())
                .startsWith("HookStatusCode = 300\nHookStatusMessage = \"gpulease: cannot have GPU 0,1")
                .doesNotContain("site");
        assertThat(node.states()).containsExactly("leased", "free", "free", "free");

        Result anyway = starter.job("echo $CUDA_VISIBLE_DEVICES");
        assertThat(anyway.out()).isEqualTo("-1\n");
        assertThat(anyway.err()).contains("cannot have GPU 0,1");
        holder.finish();
        starter.exit();
        node.awaitClean();
    }

    @Test
    void withNoDaemonTheJobRunsOnHtcondorsChoice() {
        Starter starter = Starter.of(node, 7, uuid(1));
        Result prepared = starter.prepare();
        assertThat(prepared.status()).isZero();
        assertThat(prepared.out()).matches("HookStatusMessage = \"gpulease: the GPUs are not leased: [^\"]+\"\n");
        assertThat(starter.job("echo $CUDA_VISIBLE_DEVICES")).isEqualTo(new Result(0, uuid(1) + "\n", ""));
        assertThat(starter.exit()).isEqualTo(SILENT);
    }

    @Test
    void aJobThatRunsAHookItselfGetsNoOtherGpu() {
        node.start();
        String claim = "_CONDOR_AssignedGPUs=CUDA2 exec " + Starter.HOOKS.resolve("prepare-job");
        Starter withoutGpus = Starter.of(node, 1, "10000");
        Starter withOne = Starter.of(node, 2, uuid(0));
        withOne.prepare();

        assertThat(withoutGpus.job(claim).err()).contains("HTCondor did not give this job those GPUs");
        assertThat(withOne.job(claim).err()).contains("HTCondor did not give this job those GPUs");
        node.daemon().kill();
        node.start();
        assertThat(withoutGpus.run("env " + claim.replace("exec ", "")).err()).contains("did not give this job");
        assertThat(node.states()).containsExactly("leased", "free", "free", "free");
    }

    @Test
    void onlyTheSystemsStarterCounts() {
        assumeTrue(Launch.ROOT, "needs a second user");
        node.start();
        Starter real = Starter.of(node, 7, uuid(0));
        real.prepare();
        for (Starter other : List.of(
                new Starter(node, "condor_starter", launch -> launch.as(Launch.USER), 7, uuid(1)),
                new Starter(node, "sshd", launch -> launch, 8, uuid(1)))) {
            assertThat(other.prepare().err()).contains("only the batch system's hooks");
            other.exit();
        }
        real.job(Starter.HOOKS.resolve("job-exit") + " exit; true");
        real.job("_CONDOR_SLOT=slot9 _CONDOR_AssignedGPUs=CUDA2 exec " + Starter.HOOKS.resolve("prepare-job"));
        assertThat(node.states()).containsExactly("leased", "free", "free", "free");
    }
}
