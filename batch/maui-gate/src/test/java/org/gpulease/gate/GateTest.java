package org.gpulease.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.gate.Samples.node;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.gpulease.api.config.ImpliedGpus;
import org.junit.jupiter.api.Test;

class GateTest {
    private final PretendCluster cluster = new PretendCluster();
    private Gate gate = newGate();

    private Gate newGate() {
        return new Gate(cluster, cluster, new JobRewriter(ImpliedGpus.NONE), () -> cluster.now);
    }

    /** Runs the gate for that long, and gives the calls that it made. */
    private List<String> run(double seconds) {
        return run(seconds, () -> {});
    }

    private List<String> run(double seconds, Runnable betweenRounds) {
        cluster.calls.clear();
        for (int round = 0; round < seconds * 4; round++) {
            gate.round();
            cluster.now = cluster.now.plusMillis(250);
            betweenRounds.run();
        }
        return List.copyOf(cluster.calls);
    }

    private String nodesOf(String id) {
        return cluster.jobs.get(id).resources().get("nodes");
    }

    @Test
    void oneRoundRewritesANewJobLiftsItsDeferralAndWakesMaui() {
        run(1);
        cluster.submit("1.head", "nodes=1:gpus=1");
        assertThat(run(0.25)).containsSubsequence("ids", "read", "apply", "setbacks", "lift 1", "wake");
        assertThat(run(60)).doesNotContain("apply", "wake", "read", "ids");
    }

    @Test
    void anArraysTasksShareOneQalter() {
        IntStream.range(0, 50).forEach(task -> cluster.submit("1[" + task + "].head", "nodes=1:gpus=1"));
        assertThat(run(10)).containsOnlyOnce("apply");
        assertThat(cluster.setbacks).isEmpty();
    }

    @Test
    void aNewGateChangesNothingButStillLiftsDeferrals() {
        cluster.submit("1.head", "nodes=1:gpus=1");
        cluster.submit("2.head", "nodes=1:gpus=9");
        run(1);
        cluster.setbacks.put("1", Maui.Setback.DEFERRED);
        gate = newGate();
        assertThat(run(10)).contains("lift 1").doesNotContain("apply", "lift 2");
    }

    @Test
    void aLongQueueIsReadWholeOnlyRarelyAndCpuJobsNeverConcernMaui() {
        IntStream.range(0, 4000).forEach(id -> cluster.submit(id + ".head", "nodes=1"));
        cluster.setbacks.put("5", Maui.Setback.DEFERRED);
        List<String> calls = run(300);
        assertThat(calls).containsOnly("summary", "sweep", "nodes");
        assertThat(Collections.frequency(calls, "sweep")).isEqualTo(6);
    }

    @Test
    void aUsersQalterIsFoundThoughTheQueueLooksTheSame() {
        cluster.submit("1.head", "nodes=1");
        run(1);
        cluster.submit("1.head", "nodes=1:ppn=2:gpus=2");
        assertThat(run(4)).contains("lift 1");
        assertThat(nodesOf("1.head")).isEqualTo("1:ppn=2:gpulease");
    }

    @Test
    void aJobThatMauiKeepsDeferringIsTriedEverLessOftenUntilAGpuComesFree() {
        cluster.cluster = new ClusterNodes(List.of(node("n1", 4, 3)));
        cluster.submit("1.head", "nodes=1:gpus=4");
        List<String> hour = run(3600, () -> cluster.setbacks.put("1", Maui.Setback.DEFERRED));
        assertThat(Collections.frequency(hour, "lift 1")).isBetween(10, 15);
        cluster.cluster = new ClusterNodes(List.of(node("n1", 4, 4)));
        assertThat(run(0.75)).containsSubsequence("lift 1", "wake");
    }

    @Test
    void aFreedGpuWakesMauiAndATakenOneDoesNot() {
        cluster.submit("1.head", "nodes=1:gpus=4");
        run(1);
        cluster.cluster = new ClusterNodes(List.of(node("n1", 4, 3), node("n2", 4, 4)));
        assertThat(run(2)).doesNotContain("wake");
        cluster.cluster = Samples.TWO_NODES;
        assertThat(run(2)).containsOnlyOnce("wake");
    }

    @Test
    void aJobStaysDeferredWhileItsGpusAreOutOfServiceButLosesMauisBatchHold() {
        cluster.cluster = new ClusterNodes(List.of(node("n1", 3, 3)));
        cluster.submit("1.head", "nodes=1:gpus=4");
        cluster.setbacks.put("1", Maui.Setback.DEFERRED_TOO_OFTEN);
        run(10);
        assertThat(cluster.setbacks).containsEntry("1", Maui.Setback.DEFERRED);
        cluster.cluster = Samples.TWO_NODES;
        assertThat(run(1)).contains("lift 1");
        assertThat(cluster.jobs.get("1.head").comment()).contains("when its turn comes");
    }

    @Test
    void carriesOnAfterTheServerAndMauiWereDown() {
        cluster.submit("1.head", "nodes=1:gpus=1");
        cluster.serverIsUp = false;
        cluster.mauiIsUp = false;
        assertThat(run(5)).containsOnly("summary");
        cluster.serverIsUp = true;
        run(5);
        assertThat(nodesOf("1.head")).isEqualTo("1:ppn=1:gpulease");
        cluster.mauiIsUp = true;
        assertThat(run(2)).containsSubsequence("lift 1", "wake");
    }

    @Test
    void aRefusedChangeIsRepeatedOnlyAfterASweepAndWakesNobody() {
        cluster.takesChanges = false;
        cluster.submit("1.head", "nodes=1:gpus=1");
        List<String> calls = run(30);
        assertThat(Collections.frequency(calls, "apply")).isEqualTo(Collections.frequency(calls, "sweep"));
        assertThat(calls).doesNotContain("wake");
        cluster.takesChanges = true;
        assertThat(run(4)).contains("lift 1");
    }
}
