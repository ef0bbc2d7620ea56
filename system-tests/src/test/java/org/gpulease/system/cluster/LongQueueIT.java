package org.gpulease.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Scratch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** What the gate costs pbs_server with 4,000 jobs in the queue, half of them GPU jobs. */
@EnabledIfEnvironmentVariable(named = "TORQUE_PREFIX", matches = ".+")
@EnabledIfEnvironmentVariable(named = "MAUI_PREFIX", matches = ".+")
class LongQueueIT {
    private static final int QUEUED = 4000;
    private static final int BURST = 200;
    private static final int IDLE_SECONDS = 120;
    private static final int BURST_SECONDS = 40;

    @Test
    void everyGpuJobIsRewrittenAndTheCostIsMeasured() {
        try (var cluster = new TorqueCluster(true)) {
            cluster.startMaui();
            cluster.submit("sleep 3000\n", "-l", "nodes=2:ppn=" + TorqueCluster.PROCESSORS + ",walltime=1:00:00")
                    .await("job_state", "R");
            submit(cluster, QUEUED - BURST);
            double start = Figures.now();
            cluster.startGate();
            awaitRewritten(cluster, QUEUED - BURST);
            Figures.print("a new gate rewrote a backlog of %d GPU jobs in %.0f s"
                    .formatted((QUEUED - BURST) / 2, Figures.now() - start));
            Figures.pass(20);

            List<String> burst = new ArrayList<>();
            Runnable submitBurst = () -> burst.addAll(submit(cluster, BURST));
            measure(cluster, "a burst of " + BURST + " qsubs", BURST_SECONDS, submitBurst);
            awaitRewritten(cluster, QUEUED);
            measure(cluster, "an idle queue", IDLE_SECONDS, () -> {});
            cluster.gate().kill();
            measure(cluster, "an idle queue", IDLE_SECONDS, () -> {});
            // Maui takes in no more than 4,096 jobs.
            cluster.head(Stream.concat(Stream.of("qdel", "-p"), burst.stream()).toArray());
            Figures.pass(10);
            measure(cluster, "a burst of " + BURST + " qsubs", BURST_SECONDS, submitBurst);
        }
    }

    private static List<String> submit(TorqueCluster cluster, int count) {
        String pair = "qsub -l nodes=1:ppn=2:gpus=1 <<<true; qsub -l nodes=1:ppn=2 <<<true";
        List<String> ids = cluster.user("bash", "-ec", "for _ in {1.." + count / 2 + "}; do " + pair + "; done")
                .start()
                .finish(Duration.ofMinutes(20))
                .lines();
        assertThat(ids).hasSize(count);
        return ids;
    }

    /** Waits by the gate's log, which costs pbs_server nothing, and then asks pbs_server. */
    private static void awaitRewritten(TorqueCluster cluster, int jobs) {
        Eventually.holds(Duration.ofMinutes(5), () -> {
            Figures.pass(0.5);
            assertThat(cluster.gate().err().split("\\." + TorqueCluster.HEAD, -1).length)
                    .isGreaterThan(jobs / 2);
        });
        assertThat(cluster.head("sh", "-c", "qstat -f | grep -c 'List.nodes = 1:ppn=2:gpulease'"))
                .isEqualTo(Integer.toString(jobs / 2));
    }

    private static void measure(TorqueCluster cluster, String what, int seconds, Runnable work) {
        long server = cluster.machines
                .processes(TorqueCluster.HEAD, "pbs_server")
                .get(0)
                .pid();
        long gate = cluster.gate().pid();
        double start = Figures.now();
        double serverBefore = cpuSeconds(server);
        double gateBefore = cpuSeconds(gate);
        work.run();
        Figures.pass(start + seconds - Figures.now());
        double span = Figures.now() - start;
        Figures.print("%d jobs, %s, %.0f s: pbs_server used %.1f%% of a core %s"
                .formatted(
                        QUEUED,
                        what,
                        span,
                        100 * (cpuSeconds(server) - serverBefore) / span,
                        cluster.gate().isAlive()
                                ? "with the gate, and the gate with its commands %.1f%%"
                                        .formatted(100 * (cpuSeconds(gate) - gateBefore) / span)
                                : "without the gate"));
    }

    /** Of the process and its ended children, from the four counts of hundredths in /proc; 0 if it is gone. */
    private static double cpuSeconds(long pid) {
        String stat = Scratch.read(Path.of("/proc/" + pid + "/stat"));
        return Stream.of(stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1))
                        .skip(11)
                        .limit(4)
                        .mapToLong(Long::parseLong)
                        .sum()
                / 100.0;
    }
}
