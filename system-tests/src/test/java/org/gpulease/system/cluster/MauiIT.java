package org.gpulease.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.cluster.BatchJob.PROBE;
import static org.gpulease.system.cluster.BatchJob.assertLeased;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.mpi.Mpi;
import org.gpulease.torque.maui.DiskStandIn;
import org.gpulease.torque.maui.GpuCount;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** GPU jobs under real Torque and stock Maui, with the gate. */
@EnabledIfEnvironmentVariable(named = "TORQUE_PREFIX", matches = ".+")
@EnabledIfEnvironmentVariable(named = "MAUI_PREFIX", matches = ".+")
class MauiIT {
    private static final String TWO_BY_TWO = "nodes=2:ppn=2:gpus=2";
    private static final String WHOLE_CLUSTER = "nodes=2:gpus=4";
    private static final String AMBER = "mpirun -np 4 $AMBERHOME/bin/pmemd.cuda.MPI -O -i mdin\n";
    private static final Pattern RANK = Pattern.compile("rank=\\d of=4 host=(\\S+) gpu=(\\d) ");

    private static TorqueCluster cluster;

    @BeforeAll
    static void startCluster() {
        cluster = new TorqueCluster(true);
        cluster.startMaui();
        cluster.startGate();
    }

    @BeforeEach
    void useMpich() {
        cluster.useMpi(Mpi.MPICH);
    }

    @AfterEach
    void nothingIsLeftBehind() {
        cluster.deleteAllJobs();
        if (!cluster.gate().isAlive()) {
            cluster.startGate();
        }
        cluster.awaitClean();
    }

    @AfterAll
    static void stopCluster() {
        if (cluster != null) {
            cluster.close();
        }
    }

    /** Checks that four ranks ran, two on each host and each on a GPU of its own, and gives those GPUs. */
    private static List<String> rankGpus(String output) {
        List<String> gpus = RANK.matcher(output)
                .results()
                .map(rank -> rank.group(1) + "-gpu" + rank.group(2))
                .toList();
        assertThat(gpus).as(output).hasSize(4).doesNotHaveDuplicates();
        assertThat(gpus).as(output).filteredOn(gpu -> gpu.startsWith("n1-")).hasSize(2);
        return gpus;
    }

    private static BatchJob running(String resources) {
        BatchJob job = cluster.submit(PROBE, "-l", resources);
        job.awaitReport();
        return job;
    }

    private static BatchJob waiting(String resources) {
        return cluster.submit(PROBE, "-l", resources).await("comment", "asked for");
    }

    private static void awaitMaui(BatchJob job, String state) {
        Eventually.holds(() -> assertThat(cluster.root(TorqueCluster.HEAD, "checkjob", job.number())
                        .run()
                        .out())
                .contains(state));
    }

    @ParameterizedTest
    @EnumSource
    void theUnchangedAmberScriptRunsOnPartlyUsedNodes(Mpi mpi) {
        cluster.useMpi(mpi);
        try (Running shell = cluster.node("n10").hold("")) {
            BatchJob job = cluster.submit("#PBS -l " + TWO_BY_TWO + "\n" + AMBER + PROBE);
            job.assertFenced(job.awaitReport());
            assertThat(job.gpus()).doesNotContain("n10-gpu" + shell.succeed());
            job.letGo();
            assertThat(rankGpus(job.succeed())).containsExactlyInAnyOrder("n1-gpu0", "n1-gpu1", "n10-gpu0", "n10-gpu1");
            assertThat(job.attribute("Resource_List.gres")).contains(TWO_BY_TWO);
        }
    }

    @Test
    void soDoesTheRequestOnTheCommandLineWithAProperty() {
        BatchJob job = cluster.submit(AMBER + PROBE, "-l", "nodes=2:v100:ppn=2:gpus=2");
        List<String> gpuFile = job.awaitReport().gpuFile();
        assertLeased(cluster, job.gpus(), "exclusive_process");
        job.finish();
        assertThat(rankGpus(job.succeed())).containsExactlyInAnyOrderElementsOf(gpuFile);
    }

    @Test
    void soDoesAnArrayLargerThanTheCluster() {
        BatchJob array = cluster.submit(AMBER, "-t", "1-4", "-l", TWO_BY_TWO);
        IntStream.rangeClosed(1, 4).forEach(task -> rankGpus(array.task(task).succeed()));
    }

    @Test
    void soDoesAnInteractiveJob() {
        var terminal = new Terminal(cluster, TWO_BY_TWO);
        terminal.type(AMBER.strip() + " </dev/null; ");
        rankGpus(terminal.awaitEnd());
    }

    @ParameterizedTest
    @EnumSource
    void soDoesGpuMpirun(Mpi mpi) {
        cluster.useMpi(mpi);
        rankGpus(cluster.submit("gpu-mpirun $AMBERHOME/bin/pmemd.cuda.MPI -O -i mdin\n", "-l", TWO_BY_TWO)
                .succeed());
    }

    @Test
    void twoLegacyGpuFreeJobsRunAtOnceOnDifferentGpus() {
        String script = "#PBS -l nodes=2:ppn=2\nexport CUDA_VISIBLE_DEVICES=`gpu-free`\n" + AMBER + PROBE;
        List<BatchJob> jobs = List.of(cluster.submit(script), cluster.submit(script));
        jobs.forEach(job -> job.assertFenced(job.awaitReport()));
        List<String> leased = jobs.stream().flatMap(job -> job.gpus().stream()).toList();
        assertThat(leased).hasSize(8).doesNotHaveDuplicates();
        assertLeased(cluster, leased, "exclusive_process");
        for (BatchJob job : jobs) {
            job.finish();
            assertThat(rankGpus(job.succeed()))
                    .containsExactlyInAnyOrderElementsOf(job.awaitReport().gpuFile());
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "nodes=1:ppn=2,gpus=2 | 2",
                "ncpus=4,gpus=3 | 3",
                "nodes=2,gres=gpu:1 | 2",
                "nodes=n1:ppn=2:gpus=1+n10:gpus=3 | 4",
                "nodes=1:ppn=3:gpus=4 | 4"
            })
    void otherFormsWaitTheirTurnAndAreNeverRefused(String resources, int gpus) {
        BatchJob first = running(WHOLE_CLUSTER);
        // Maui does not see a count outside nodes=, so only a hold makes sure that the gate is first.
        BatchJob job = cluster.submit(PROBE, "-h", "-l", resources).await("comment", "asked for");
        cluster.user("qrls", job.id()).succeed();
        awaitMaui(job, "Reservation '");
        first.finish();
        assertThat(job.awaitReport().gpuFile()).hasSize(gpus);
        assertThat(job.attribute("start_count")).isEqualTo("1");
    }

    @Test
    void aCountThatMauiSeesBeforeTheGateStillWaitsForItsGpus() {
        BatchJob first = running(WHOLE_CLUSTER);
        cluster.gate().kill();
        BatchJob job = cluster.submit(PROBE, "-l", "nodes=1,gpus=2").await("comment", "requeued");
        cluster.startGate();
        job.await("Resource_List.gres", "gpulease");
        first.finish();
        assertThat(job.awaitReport().gpuFile()).hasSize(2);
    }

    @Test
    void aJobThatMauiHasDeferredTooOftenStillStarts() {
        cluster.head("changeparam", "DEFERCOUNT", "1");
        try (Running shell = cluster.node("n1").hold("")) {
            cluster.awaitStatus("n1", "size=3500000mb");
            BatchJob job = waiting("nodes=n1:gpus=4");
            Eventually.holds(() -> assertThat(Scratch.read(cluster.machines.dir.resolve("maui/log/maui.log")))
                    .contains("batch hold placed on job '" + job.number() + "'"));
            shell.finish();
            job.awaitReport();
        } finally {
            cluster.head("changeparam", "DEFERCOUNT", "24");
        }
    }

    @Test
    void chunksThatMauiPacksOnOneHostAreAllCounted() {
        cluster.kill("maui");
        cluster.startMaui("");
        try {
            List<BatchJob> jobs = List.of(running("nodes=2:gpus=2"), running("nodes=2:gpus=2"));
            for (BatchJob job : jobs) {
                assertThat(job.awaitReport().devices()).isEqualTo("0,1,2,3");
                assertThat(job.attribute("start_count")).isEqualTo("1");
            }
            awaitMaui(waiting("nodes=1:gpus=1"), "Reservation '");
        } finally {
            cluster.kill("maui");
            cluster.startMaui();
        }
    }

    @Test
    void mauisPriorityOrderHoldsBetweenGpuJobs() {
        BatchJob current = running(WHOLE_CLUSTER);
        List<BatchJob> jobs =
                Stream.generate(() -> waiting(WHOLE_CLUSTER)).limit(3).toList();
        jobs.forEach(job -> awaitMaui(job, "State: Idle"));
        List<BatchJob> order = new ArrayList<>(List.of(jobs.get(2), jobs.get(0), jobs.get(1)));
        for (int place = 0; place < order.size(); place++) {
            cluster.head("setspri", 100 - 10 * place, order.get(place).number());
        }
        while (!order.isEmpty()) {
            current.finish();
            current = order.remove(0);
            current.awaitReport();
            assertThat(order).noneMatch(BatchJob::hasReported);
        }
    }

    @Test
    void withTheGateStoppedCpuJobsRunAndGpuJobsWait() {
        cluster.gate().kill();
        BatchJob gpu = cluster.submit(PROBE, "-l", TWO_BY_TWO);
        awaitMaui(gpu, "Deferred");
        running("nodes=2:ppn=2").finish();
        assertThat(gpu.hasReported()).isFalse();
        cluster.startGate();
        assertThat(gpu.awaitReport().gpuFile()).hasSize(4);
    }

    /** n10 reports the GPUs that the rest of a large cluster would, while the job waits for real ones on n1. */
    @ParameterizedTest
    @ValueSource(ints = {44, 1000})
    void aJobThatMustWaitGetsAReservationAmongManyGpus(int total) {
        String size = DiskStandIn.size(new GpuCount(total - TorqueCluster.GPUS, total - TorqueCluster.GPUS));
        String often = "$status_update_time 2\n";
        cluster.reconfigureMom("n10", often + "gpulease up,size=" + size + "\n");
        try {
            cluster.awaitStatus("n10", size);
            BatchJob first = running("nodes=n1:gpus=4");
            BatchJob job = waiting("nodes=n1:ppn=2:gpus=2");
            awaitMaui(job, "Reservation '");
            assertThat(cluster.head("diagnose", "-t")).contains(" " + (total + 1) * 1_000_000L + " ");
            first.finish();
            job.awaitReport();
        } finally {
            cluster.reconfigureMom("n10", often + TorqueCluster.CAPACITY_LINE);
            cluster.awaitStatus("n10", ":4500000mb");
            cluster.reconfigureMom("n10", TorqueCluster.CAPACITY_LINE);
        }
    }

    @Test
    void theStandInSetsNoFileSizeLimitAndAUsersOwnLimitStays() {
        BatchJob wide = running("nodes=1:ppn=32:gpus=1");
        assertThat(Long.parseLong(wide.awaitReport().fileSizeLimit()) * 1024).isGreaterThan(1L << 52);
        assertThat(running("nodes=1:gpus=4,file=10mb").awaitReport().fileSizeLimit())
                .isEqualTo("10240");
    }

    @Test
    void aCpuJobWithAFileLimitRunsBesideJobsOnAllGpus() {
        running(WHOLE_CLUSTER);
        assertThat(running("nodes=1:ppn=8,file=10gb").awaitReport().fileSizeLimit())
                .isEqualTo("10485760");
    }

    @Test
    void aWholeNodeJobStartsSoonAfterAShellUserLetsGo() {
        Running shell = cluster.node("n1").hold("");
        cluster.awaitStatus("n1", "size=3500000mb");
        BatchJob job = waiting("nodes=n1:gpus=4");
        Figures.pass(10);
        assertThat(job.attribute("start_count")).isEmpty();
        double released = Figures.now();
        shell.finish();
        job.awaitReport();
        Figures.print("from a shell's release to a whole-node job's start: %.1f s".formatted(Figures.now() - released));
    }

    @Test
    void fromQsubToTheFirstLine() {
        for (String resources : List.of(TWO_BY_TWO, "nodes=2:ppn=2")) {
            double[] seconds = new double[15];
            for (int run = 0; run < seconds.length; run++) {
                Figures.pass(2 + run * 0.07);
                double submitted = Figures.now();
                BatchJob job = cluster.submit("date +%s.%N\n", "-l", resources);
                // Asking pbs_server meanwhile would slow it down.
                Eventually.holds(() -> assertThat(job.output()).isNotEmpty());
                seconds[run] = Double.parseDouble(job.succeed().strip()) - submitted;
            }
            Arrays.sort(seconds);
            Figures.print("from qsub -l %s to the script's first line, %d runs: median %.2f s, longest %.2f s"
                    .formatted(resources, seconds.length, seconds[seconds.length / 2], seconds[seconds.length - 1]));
        }
    }

    @Test
    void aJobThatCanNeverRunIsHeldUntilItsOwnerMendsIt() {
        BatchJob job = cluster.submit(PROBE, "-h", "-l", "nodes=1,gpus=9").await("Hold_Types", "o");
        assertThat(job.attribute("comment")).contains("the largest has 4 GPUs", "ask for less");
        cluster.user("qrls", job.id()).succeed();
        cluster.user("qalter", "-l", "gpus=3", job.id()).succeed();
        assertThat(job.awaitReport().gpuFile()).hasSize(3);
    }

    @Test
    void aWaitingJobFollowsItsOwnersQalter() {
        BatchJob first = running(WHOLE_CLUSTER);
        BatchJob more = waiting("nodes=1:gpus=1");
        BatchJob none = waiting("nodes=1:gpus=1");
        cluster.user("qalter", "-l", "nodes=1:gpus=3", more.id()).succeed();
        cluster.user("qalter", "-l", "nodes=1", none.id()).succeed();
        assertThat(none.awaitReport().devices()).isEmpty();
        more.await("comment", "gpus=3");
        first.finish();
        assertThat(more.awaitReport().gpuFile()).hasSize(3);
    }

    @Test
    void aDependentJobWithAHostileNameAndEnvironmentRuns() {
        BatchJob first = running("nodes=1");
        BatchJob job = cluster.submit(
                PROBE,
                "-N",
                "a;$(x),gpus=9*\"</Job>&`",
                "-v",
                "A=<nodes>9:gpus=9</nodes>\n    Resource_List.nodes = 9",
                "-W",
                "depend=afterok:" + first.id(),
                "-l",
                "nodes=1:gpus=2");
        job.await("comment", "asked for nodes=1:gpus=2");
        assertThat(job.attribute("job_state")).isEqualTo("H");
        first.finish();
        assertThat(job.awaitReport().gpuFile()).hasSize(2);
    }

    @Test
    void anAdminsHoldInMauiStays() {
        cluster.gate().kill();
        List<BatchJob> held = new ArrayList<>();
        for (String kind : List.of("-s", "-b")) {
            BatchJob job = cluster.submit(PROBE, "-l", "nodes=1:gpus=1");
            awaitMaui(job, "Deferred");
            cluster.head("sethold", kind, job.number());
            held.add(job);
        }
        cluster.startGate();
        running("nodes=1:gpus=1").finish();
        assertThat(held).noneMatch(BatchJob::hasReported);
    }

    @Test
    void aNodeWhoseDaemonIsDownGetsCpuJobsAndNoGpuJobs() {
        cluster.node("n1").daemon().kill();
        BatchJob job;
        try {
            cluster.awaitStatus("n1", "gpulease:down");
            job = waiting("nodes=n1:gpus=1");
            running("nodes=n1,file=1gb").finish();
            assertThat(job.attribute("start_count")).isEmpty();
        } finally {
            cluster.node("n1").start();
        }
        job.awaitReport();
    }

    @Test
    void theGateOutlivesARestartOfTheServer() {
        cluster.head("qterm", "-t", "quick");
        cluster.gate().awaitErr("check that pbs_server");
        cluster.kill("pbs_server");
        cluster.startServer();
        cluster.gate().awaitErr("pbs_server answers again");
        cluster.awaitNodesUp();
        assertThat(running(TWO_BY_TWO).awaitReport().gpuFile()).hasSize(4);
    }
}
