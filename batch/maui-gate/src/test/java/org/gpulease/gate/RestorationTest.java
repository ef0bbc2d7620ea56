package org.gpulease.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.gpulease.api.config.ImpliedGpus;
import org.junit.jupiter.api.Test;

class RestorationTest {
    private final PretendCluster cluster = new PretendCluster();
    private final List<String> told = new ArrayList<>();

    private void letTheGateSettle() {
        var rewriter = new JobRewriter(ImpliedGpus.NONE);
        cluster.jobs.replaceAll((id, job) -> Samples.after(rewriter.change(job, cluster.cluster), job));
    }

    @Test
    void everyJobIsAsItWasSubmitted() throws InterruptedException {
        cluster.submit("1.h", "nodes=2:ppn=2:gpus=2:shared");
        cluster.submit("2.h", "nodes=1:ib", "gres=matlab:1+gpu:2", "file=10gb");
        cluster.submit("3.h", "nodes=1:gpus=9");
        cluster.submit("4.h", "nodes=1", "file=1gb");
        cluster.jobs.put("5.h", Samples.with(Samples.job("5.h", "nodes=1:gpus=1"), "o", "the admin's"));
        Map<String, QueuedJob> submitted = Map.copyOf(cluster.jobs);
        letTheGateSettle();
        assertThat(cluster.jobs.values()).filteredOn(submitted::containsValue).hasSize(1);

        Restoration.run(cluster, told::add);
        assertThat(cluster.jobs).isEqualTo(submitted);
        assertThat(told).isEmpty();
    }

    @Test
    void aJobWhoseRequestItsOwnerHasSpoiltIsNamed() throws InterruptedException {
        cluster.submit("1.h", "nodes=2:gpus=2");
        letTheGateSettle();
        cluster.jobs.replaceAll((id, job) -> Samples.alter(job, "nodes=3:gpulease"));

        Restoration.run(cluster, told::add);
        assertThat(told).singleElement().asString().startsWith("job 1.h is left as it is");
    }

    @Test
    void failsIfTheServerRefuses() {
        cluster.submit("1.h", "nodes=2:gpus=2");
        letTheGateSettle();
        cluster.takesChanges = false;
        assertThatThrownBy(() -> Restoration.run(cluster, told::add)).hasMessageContaining("Unauthorized Request");
    }
}
