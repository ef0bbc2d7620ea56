package org.gpulease.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Random;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Scratch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** A hundred jobs of 30 s at once under Maui, while its daemons are killed and restarted. */
@EnabledIfEnvironmentVariable(named = "TORQUE_PREFIX", matches = ".+")
@EnabledIfEnvironmentVariable(named = "MAUI_PREFIX", matches = ".+")
class MixedLoadIT {
    private static final String WORK = """
        began=$(date +%s.%N)
        pbsdsh -u sh -c 'env -i /run/cuda-app -c >>$PBS_JOBID.sees; true'
        sleep 30
        # A stand-in GPU's UUID ends with its index.
        gpus=$(while IFS=' ,' read -ra words; do
          for uuid in "${words[@]}"; do [[ $uuid != GPU-* ]] || echo "${words[0]}-gpu${uuid: -1}"; done
        done <$PBS_JOBID.sees)
        echo $PBS_JOBID $launched $began $(date +%s.%N) $gpus >>"$HOME/runs"
        """;

    private record Kind(int jobs, String nodes, boolean callsGpuFree, int gpus) {}

    private static final List<Kind> MIX = List.of(
            new Kind(28, "1:ppn=1:gpus=1", false, 1),
            new Kind(16, "1:ppn=4:gpus=2", false, 2),
            new Kind(8, "1:ppn=4:gpus=4", false, 4),
            new Kind(8, "2:ppn=2:gpus=2", false, 4),
            new Kind(25, "1:ppn=2", false, 0),
            new Kind(11, "1:ppn=1", true, 1),
            new Kind(4, "2:ppn=2", true, 4));

    @Test
    void allFinishWithNoGpuSharedAndNoHotRequeueLoop() {
        List<Kind> kinds = new ArrayList<>();
        MIX.forEach(kind -> kinds.addAll(Collections.nCopies(kind.jobs(), kind)));
        Collections.shuffle(kinds, new Random(1));
        try (var cluster = new TorqueCluster(true)) {
            cluster.startMaui();
            cluster.startGate();
            double start = Figures.now();
            List<BatchJob> jobs = kinds.stream()
                    .map(kind -> cluster.submit(
                            "launched=$(date +%s.%N)\n"
                                    + (kind.callsGpuFree() ? "export CUDA_VISIBLE_DEVICES=`gpu-free`\n" : "") + WORK,
                            "-l",
                            "nodes=" + kind.nodes()))
                    .toList();

            awaitRuns(cluster, 45);
            cluster.kill("maui");
            cluster.startMaui();
            awaitRuns(cluster, 60);
            cluster.gate().kill();
            cluster.startGate();
            awaitRuns(cluster, 75);
            cluster.node("n1").daemon().kill();
            cluster.node("n1").start();
            awaitRuns(cluster, jobs.size());

            jobs.forEach(BatchJob::succeed);
            cluster.awaitClean();
            var schedule = new Schedule(runs(cluster));
            IntSummaryStatistics starts = jobs.stream()
                    .mapToInt(job -> Integer.parseInt(job.attribute("start_count")))
                    .summaryStatistics();
            Figures.print(("%d mixed jobs took %.0f s and %d starts (at most %d for one job); GPUs were in use %.1f%%"
                            + " of the time, and idle with a startable job waiting %.1f%%")
                    .formatted(
                            jobs.size(),
                            Figures.now() - start,
                            starts.getSum(),
                            starts.getMax(),
                            100 * schedule.usedShare(start),
                            100 * schedule.wastedShare(start)));
            assertThat(schedule.runs())
                    .extracting(Schedule.Run::id)
                    .containsExactlyElementsOf(jobs.stream().map(BatchJob::id).toList());
            assertThat(schedule.runs())
                    .extracting(run -> run.gpus().size())
                    .containsExactlyElementsOf(kinds.stream().map(Kind::gpus).toList());
            assertThat(schedule.clashes()).isEmpty();
            assertThat(starts.getMax()).as("starts of one job").isLessThan(15);
        }
    }

    /** In the order of submission. */
    private static List<Schedule.Run> runs(TorqueCluster cluster) {
        return Scratch.read(cluster.machines.home.resolve("runs"))
                .lines()
                .map(line -> List.of(line.split(" ", -1)))
                .map(words -> new Schedule.Run(
                        words.get(0),
                        Double.parseDouble(words.get(1)),
                        Double.parseDouble(words.get(2)),
                        Double.parseDouble(words.get(3)),
                        words.subList(4, words.size())))
                .sorted(Comparator.comparingInt(run -> Integer.parseInt(new BatchJob(cluster, run.id()).number())))
                .toList();
    }

    /** Fails if no job ends for five minutes. */
    private static void awaitRuns(TorqueCluster cluster, int count) {
        for (int ended = runs(cluster).size();
                ended < count;
                ended = runs(cluster).size()) {
            int before = ended;
            Eventually.holds(Duration.ofMinutes(5), () -> {
                Figures.pass(0.5);
                assertThat(runs(cluster).size())
                        .as(() -> cluster.head("sh", "-c", "qstat -s -c; showq"))
                        .isGreaterThan(before);
            });
        }
    }
}
