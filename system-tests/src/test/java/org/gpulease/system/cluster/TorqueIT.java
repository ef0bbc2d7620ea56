package org.gpulease.system.cluster;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.cluster.BatchJob.PROBE;
import static org.gpulease.system.cluster.BatchJob.assertLeased;

import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.cluster.BatchJob.Report;
import org.gpulease.system.harness.Running;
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

        Report check(BatchJob job, int run, int gpus) {
            Report report = job.awaitReport(run);
            assertThat(report.gpuFile()).hasSize(gpus).doesNotHaveDuplicates();
            assertThat(report.devices()).isEqualTo(devicesOf(report.host(), report.gpuFile()));
            assertThat(report.order()).isEqualTo("PCI_BUS_ID");
            String chosen = job.attribute("exec_gpus");
            if (this == BARE_HOST_LIST) {
                assertThat(chosen).isEmpty();
            } else {
                assertThat(report.gpuFile())
                        .containsExactlyInAnyOrder(chosen.replace("/", "").split("\\+", -1));
            }
            return report;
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
        assertLeased(cluster, start.check(job, 1, 2).gpuFile(), "exclusive_process");
        job.finish();
    }

    @ParameterizedTest
    @EnumSource
    void aJobThatAsksForDefaultMode(Start start) {
        BatchJob job = start.run(cluster.submit(PROBE, "-l", "nodes=1:gpus=1:default"), "n10");
        assertLeased(cluster, start.check(job, 1, 1).gpuFile(), "default");
        job.finish();
    }

    @ParameterizedTest
    @EnumSource
    void aJobOnTwoHostsGivesEachHostsTasksItsOwnGpus(Start start) {
        String tasks = "pbsdsh -u sh -c 'echo \"$(hostname) sees $CUDA_VISIBLE_DEVICES.\"'\n";
        BatchJob job = start.run(cluster.submit(PROBE + tasks, "-l", "nodes=n1:gpus=1+n10:gpus=3"), "n1+n10");
        List<String> gpuFile = start.check(job, 1, 4).gpuFile();
        assertLeased(cluster, gpuFile, "exclusive_process");
        job.finish();
        assertThat(devicesOf("n1", gpuFile)).hasSize(1);
        assertThat(job.succeed())
                .contains("n1 sees " + devicesOf("n1", gpuFile) + ".", "n10 sees " + devicesOf("n10", gpuFile) + ".");
    }

    @ParameterizedTest
    @EnumSource
    void aCpuJobSeesNoGpu(Start start) {
        BatchJob job =
                start.run(cluster.submit(PROBE, "-l", "nodes=1:ppn=2", "-v", "CUDA_VISIBLE_DEVICES=0"), "n1:ppn=2");
        assertThat(job.awaitReport().devices()).isEqualTo("-1");
        assertThat(job.awaitReport().gpuFile()).isEmpty();
        assertLeased(cluster, List.of(), "");
        job.finish();
    }

    @ParameterizedTest
    @EnumSource
    void aGpuFreeJobGetsAGpuForEachProcessor(Start start) {
        BatchJob job = start.run(
                cluster.submit("export CUDA_VISIBLE_DEVICES=$(gpu-free)\n" + PROBE, "-l", "nodes=1:ppn=2"), "n1:ppn=2");
        assertLeased(cluster, Start.BARE_HOST_LIST.check(job, 1, 2).gpuFile(), "exclusive_process");
        job.finish();
    }

    @ParameterizedTest
    @EnumSource
    void anArraysTasksEachGetTheirOwnGpu(Start start) {
        BatchJob array = cluster.submit(PROBE, "-t", "1-3", "-l", "nodes=n1:gpus=1");
        List<BatchJob> tasks = Stream.of(1, 2, 3).map(array::task).toList();
        List<String> gpus = tasks.stream()
                .flatMap(task -> start.check(start.run(task, "n1"), 1, 1).gpuFile().stream())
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
        assertLeased(cluster, start.check(terminal.job(), 1, 2).gpuFile(), "exclusive_process");
        terminal.job().letGo();
        terminal.awaitEnd();
    }

    @ParameterizedTest
    @EnumSource
    void aDeletedJobGivesItsGpusBack(Start start) {
        BatchJob job = start.run(cluster.submit(PROBE, "-l", "nodes=2:ppn=2:gpus=2"), "n1:ppn=2+n10:ppn=2");
        assertLeased(cluster, start.check(job, 1, 4).gpuFile(), "exclusive_process");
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
        assertLeased(cluster, start.check(start.run(job, "n10"), 2, 2).gpuFile(), "exclusive_process");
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
