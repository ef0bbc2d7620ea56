package org.gpulease.system.cluster;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.cluster.BatchJob.PROBE;
import static org.gpulease.system.cluster.BatchJob.assertLeased;

import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.cluster.BatchJob.Report;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real jobs through the hooks on a real Torque, with the test as its scheduler. */
@EnabledIfEnvironmentVariable(named = "TORQUE_PREFIX", matches = ".+")
class TorqueIT {
    private static TorqueCluster cluster;

    /** The two ways in which schedulers start a job. */
    enum Start {
        /** As with pbs_sched and Moab: the prologue adopts Torque's choice. */
        TORQUE_CHOOSES_THE_GPUS,
        /** As with Maui: the prologue allocates. */
        BARE_HOST_LIST;

        BatchJob run(BatchJob job, String hosts) {
            job.await("job_state", "Q");
            if (this == BARE_HOST_LIST) {
                cluster.head("qrun", "-H", hosts, job.id());
            } else {
                cluster.head("qrun", job.id());
            }
            return job;
        }

        /** Gives the job's GPUs, by their hosts' own indices. */
        List<String> check(BatchJob job, int run, int gpus) {
            Report report = job.awaitReport(run);
            job.assertFenced(report);
            assertThat(report.gpuFile()).hasSize(gpus).doesNotHaveDuplicates();
            assertThat(report.devices()).isEqualTo(devicesOf(report.host(), report.gpuFile()));
            assertThat(report.order()).isEqualTo("PCI_BUS_ID");
            String chosen = job.attribute("exec_gpus");
            if (this == BARE_HOST_LIST) {
                assertThat(chosen).isEmpty();
            } else {
                assertThat(job.gpus())
                        .containsExactlyInAnyOrder(chosen.replace("/", "").split("\\+", -1));
            }
            return job.gpus();
        }
    }

    private static String devicesOf(String host, List<String> gpuFile) {
        return gpuFile.stream()
                .filter(line -> line.startsWith(host + "-gpu"))
                .map(line -> line.substring((host + "-gpu").length()))
                .sorted()
                .collect(joining(","));
    }

    @BeforeAll
    static void startCluster() {
        cluster = new TorqueCluster(false);
    }

    @AfterEach
    void nothingIsLeftBehind() {
        cluster.deleteAllJobs();
        cluster.awaitClean();
    }

    @AfterAll
    static void stopCluster() {
        if (cluster != null) {
            cluster.close();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aGpuJob(Start start) {
        BatchJob job = start.run(cluster.submit("#PBS -l nodes=1:ppn=2:gpus=2\n" + PROBE), "n1:ppn=2");
        assertLeased(cluster, start.check(job, 1, 2), "exclusive_process");
        job.finish();
    }

    @ParameterizedTest
    @EnumSource
    void aJobThatAsksForDefaultMode(Start start) {
        BatchJob job = start.run(cluster.submit(PROBE, "-l", "nodes=1:gpus=1:default"), "n10");
        assertLeased(cluster, start.check(job, 1, 1), "default");
        job.finish();
    }

    @ParameterizedTest
    @EnumSource
    void aJobOnTwoHostsGivesEachHostsTasksItsOwnGpus(Start start) {
        String tasks = "pbsdsh -u sh -c 'echo \"$(hostname) sees $CUDA_VISIBLE_DEVICES.\"'\n";
        BatchJob job = start.run(cluster.submit(PROBE + tasks, "-l", "nodes=n1:gpus=1+n10:gpus=3"), "n1+n10");
        assertLeased(cluster, start.check(job, 1, 4), "exclusive_process");
        job.finish();
        assertThat(job.succeed()).contains("n1 sees 0.", "n10 sees 0,1,2.");
    }

    /** The other job has GPU 0 of n1 alone, so the hosts' free indices differ too. */
    @ParameterizedTest
    @EnumSource
    void aScriptThatFixesGpu0RunsBesideAnothersJob(Start start) {
        BatchJob other = start.run(
                cluster.submitAs(Machines.OTHER_USER, "exec /run/cuda-app -w", "-l", "nodes=n1:gpus=1"), "n1");
        Eventually.holds(() -> assertThat(Scratch.read(cluster.node("n1").gpus().file(0, "processes")))
                .isNotBlank());
        String script = """
                export CUDA_VISIBLE_DEVICES=0
                /run/cuda-app >$PBS_JOBID.used
                pbsdsh -u sh -c 'CUDA_VISIBLE_DEVICES=0 /run/cuda-app >>$PBS_JOBID.used'
                pbsdsh -u sh -c 'env -i /run/cuda-app -c >>$PBS_JOBID.used'
                """;

        BatchJob job = start.run(cluster.submit(PROBE + script, "-l", "nodes=n1:gpus=3+n10:gpus=4"), "n1+n10");

        assertThat(start.check(job, 1, 7)).doesNotContain("n1-gpu0");
        List<String> all = TorqueCluster.NODES.stream().map(job::ownGpusOn).toList();
        job.finish();
        assertThat(Scratch.read(cluster.machines.home.resolve(job.id() + ".used"))
                        .lines())
                .containsExactlyInAnyOrder(
                        "n1 " + StandIn.uuid(1),
                        "n1 " + StandIn.uuid(1),
                        "n10 " + StandIn.uuid(0),
                        all.get(0),
                        all.get(1));
        assertThat(other.attribute("job_state")).isEqualTo("R");
    }

    @ParameterizedTest
    @EnumSource
    void aCpuJobSeesNoGpu(Start start) {
        BatchJob job = start.run(
                cluster.submit(
                        PROBE + "! env -i /run/cuda-app\n", "-l", "nodes=1:ppn=2", "-v", "CUDA_VISIBLE_DEVICES=0"),
                "n1:ppn=2");
        assertThat(job.awaitReport().devices()).isEmpty();
        assertThat(job.awaitReport().gpuFile()).isEmpty();
        assertLeased(cluster, List.of(), "");
        job.finish();
        assertThat(job.output()).contains("n1 no CUDA device");
    }

    @ParameterizedTest
    @EnumSource
    void aGpuFreeJobGetsAGpuForEachProcessor(Start start) {
        BatchJob job = start.run(
                cluster.submit("export CUDA_VISIBLE_DEVICES=$(gpu-free)\n" + PROBE, "-l", "nodes=1:ppn=2"), "n1:ppn=2");
        assertLeased(cluster, Start.BARE_HOST_LIST.check(job, 1, 2), "exclusive_process");
        job.finish();
    }

    @ParameterizedTest
    @EnumSource
    void anArraysTasksEachGetTheirOwnGpu(Start start) {
        BatchJob array = cluster.submit(PROBE, "-t", "1-3", "-l", "nodes=n1:gpus=1");
        List<BatchJob> tasks = Stream.of(1, 2, 3).map(array::task).toList();
        List<String> gpus = tasks.stream()
                .flatMap(task -> start.check(start.run(task, "n1"), 1, 1).stream())
                .toList();
        assertThat(gpus).doesNotHaveDuplicates();
        assertLeased(cluster, gpus, "exclusive_process");
        tasks.forEach(BatchJob::finish);
    }

    @ParameterizedTest
    @EnumSource
    void anInteractiveJob(Start start) {
        var terminal = new Terminal(cluster, "nodes=1:ppn=2:gpus=2");
        start.run(terminal.job(), "n10:ppn=2");
        terminal.type(PROBE);
        assertLeased(cluster, start.check(terminal.job(), 1, 2), "exclusive_process");
        terminal.job().letGo();
        terminal.awaitEnd();
    }

    @ParameterizedTest
    @EnumSource
    void aDeletedJobGivesItsGpusBack(Start start) {
        BatchJob job = start.run(cluster.submit(PROBE, "-l", "nodes=2:ppn=2:gpus=2"), "n1:ppn=2+n10:ppn=2");
        assertLeased(cluster, start.check(job, 1, 4), "exclusive_process");
        cluster.user("qdel", job.id()).succeed();
        cluster.awaitClean();
    }

    @ParameterizedTest
    @EnumSource
    void aRerunJobGivesItsGpusBackAndGetsNewOnes(Start start) {
        BatchJob job = start.run(cluster.submit(PROBE, "-r", "y", "-l", "nodes=1:gpus=2"), "n1");
        start.check(job, 1, 2);
        cluster.head("qrerun", job.id());
        job.await("job_state", "Q");
        TorqueCluster.NODES.forEach(name -> cluster.node(name).awaitClean());
        assertLeased(cluster, start.check(start.run(job, "n10"), 2, 2), "exclusive_process");
        job.finish();
    }

    @ParameterizedTest
    @EnumSource
    void aJobWhoseGpusAreTakenIsRequeuedWithTheReason(Start start) {
        BatchJob job = cluster.submit(PROBE, "-l", "nodes=n1:gpus=4");
        try (Running shell = cluster.node("n1").hold("")) {
            start.run(job, "n1").await("comment", "requeued").await("job_state", "Q");
            assertThat(job.hasReported()).isFalse();
            shell.finish();
        }
        cluster.node("n1").awaitClean();
        start.check(start.run(job, "n1"), 1, 4);
        job.finish();
    }
}
