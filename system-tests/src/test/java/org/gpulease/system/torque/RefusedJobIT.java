package org.gpulease.system.torque;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What becomes of a job that cannot have its GPUs. */
class RefusedJobIT {
    private final TestNode node = new TestNode(2);
    private final PretendMom mom = new PretendMom(node);

    @BeforeEach
    void start() {
        node.start();
    }

    @AfterEach
    void close() {
        node.close();
    }

    /** One run, from the prologue to the epilogue that Torque runs after a failed one too. */
    private Result refusedRun(PretendJob job) {
        Result result = job.prologue();
        assertThat(job.gpuFilePath()).doesNotExist();
        job.end();
        return result;
    }

    @Test
    void aJobWhoseGpusAreInUseIsRequeuedAndThenSlowedDown() {
        Running shell = node.hold("");
        Instant before = Instant.now();
        for (int run = 1; run <= 5; run++) {
            PretendJob job = mom.submit("1.head", "nodes=1:gpus=2", "n1");
            Result result = job.prologue();
            assertThat(result.status()).isEqualTo(2);
            assertThat(result.err()).contains("goes back to the queue", Launch.USER);
            assertThat(mom.comment(job)).startsWith("gpulease: requeued: ").contains(Launch.USER);
            assertThat(node.states()).containsExactly("leased", "free");
            assertThat(mom.startTimes(job)).hasSize(Math.max(0, run - 3));
            job.end();
        }
        shell.finish();
        PretendJob job = mom.submit("1.head", "nodes=1:gpus=2", "n1").start();
        assertThat(mom.startTimes(job).get(0)).isAfter(before.plusSeconds(14));
        assertThat(mom.startTimes(job).get(1)).isAfter(before.plusSeconds(29));
        assertThat(mom.calls("qhold")).isEmpty();
        Eventually.holds(() -> assertThat(mom.comment(job)).isEqualTo("gpulease: the job has started"));
    }

    @Test
    void aRequestThatCanNeverBeMetIsHeldWithItsReason() {
        Map<String, String> reasons = Map.of(
                "nodes=1:gpus=3", "the job needs 3",
                "gres=gpu:v100:1", "'gpu:v100:1' is not a count",
                "nodes=1,other=gpus=2:foo", "'other=gpus=2:foo' is not a way to ask");
        reasons.forEach((resources, reason) -> {
            PretendJob job = mom.submit("1[4].head", resources, "n1");
            Result result = refusedRun(job);
            assertThat(result.status()).isEqualTo(2);
            assertThat(result.err()).contains("is held", reason, "qrls");
            assertThat(mom.comment(job)).startsWith("gpulease: held: ").contains(reason);
        });
        assertThat(mom.calls("qhold")).hasSize(3).containsOnly("qhold -h u 1[4].head");
        PretendJob mended = mom.submit("1[4].head", "nodes=1", "n1").start();
        Eventually.holds(() -> assertThat(mom.comment(mended)).isEqualTo("gpulease: the job has started"));
        mended.end();
        node.awaitClean();
    }

    @Test
    void whereRootIsNoOperatorNoJobSpinsOrIsLostUntold() {
        mom.refuseCommands();
        List<Result> runs = IntStream.range(0, 4)
                .mapToObj(run -> refusedRun(mom.submit("1.head", "nodes=1:gpus=3", "n1")))
                .toList();
        assertThat(runs).extracting(Result::status).containsExactly(2, 2, 2, 1);
        assertThat(runs).allMatch(run -> run.err().contains("cannot run"));
        assertThat(node.daemon().err()).contains("Unauthorized Request", "make root on this node a Torque operator");

        node.hold("");
        IntStream.range(0, 3).forEach(run -> refusedRun(mom.submit("2.head", "nodes=1:gpus=2", "n1")));
        Instant before = Instant.now();
        assertThat(refusedRun(mom.submit("2.head", "nodes=1:gpus=2", "n1")).status())
                .isEqualTo(2);
        assertThat(Instant.now()).isAfter(before.plusSeconds(4));
    }

    @Test
    void anInteractiveJobWaitsALittleButNotInVain() {
        Result never = refusedRun(mom.submit("1.head", "nodes=1:gpus=3", "n1").interactive());
        assertThat(never.status()).isEqualTo(1);
        assertThat(never.out()).contains("the job needs 3").doesNotContain("waiting");

        Running shell = node.hold("");
        PretendJob job = mom.submit("2.head", "nodes=1:gpus=2", "n1").interactive();
        Supplier<Result> prologue = job.beginPrologue();
        Eventually.holds(() -> assertThat(node.daemon().err()).contains("interactive job 2.head waits"));
        shell.finish();
        Result result = prologue.get();
        assertThat(result.status()).isZero();
        assertThat(result.out()).containsOnlyOnce("waiting up to 30 s");
        assertThat(job.visibleOn("n1")).isEqualTo("0,1");
        assertThat(mom.calls("qalter")).isEmpty();
    }

    @Test
    void aCpuJobRunsWhereAGpuJobCannot() {
        PretendJob cpu = mom.submit("1.head", "nodes=1", "n1");
        PretendJob gpu = mom.submit("2.head", "nodes=1:gpus=1", "n1");
        Scratch.delete(cpu.nodeFile());
        Scratch.delete(gpu.nodeFile());
        assertThat(cpu.prologue()).isEqualTo(new Result(0, "", ""));
        assertThat(mom.submit("-odd id", "nodes=1", "n1").prologue().status()).isZero();
        Result refused = gpu.prologue();
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.err()).contains("cannot read the job's list of hosts");
    }

    @Test
    void aRunningJobKeepsItsGpusWhileTheDaemonIsAway() {
        PretendJob running = mom.submit("1.head", "nodes=1:gpus=1", "n1").start();
        PretendJob ending = mom.submit("2.head", "nodes=1:gpus=1", "n1").start();
        node.daemon().kill();
        assertThat(running.visibleOn("n1")).isEqualTo("0");
        ending.end();
        assertThat(mom.submit("3.head", "nodes=1", "n1").prologue()).isEqualTo(new Result(0, "", ""));
        node.start().awaitStates("leased", "free");
        running.end();
        node.awaitClean();
    }
}
