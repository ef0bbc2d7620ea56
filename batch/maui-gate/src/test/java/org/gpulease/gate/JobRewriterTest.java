package org.gpulease.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.gate.Samples.TWO_NODES;
import static org.gpulease.gate.Samples.alter;
import static org.gpulease.gate.Samples.node;
import static org.gpulease.gate.Samples.with;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.gpulease.api.config.ImpliedGpus;
import org.gpulease.torque.maui.PbsNode;
import org.gpulease.torque.request.Submission;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobRewriterTest {
    private final JobRewriter rewriter = new JobRewriter(new ImpliedGpus(Map.of("gpu", 1), Map.of("ib", 2)));

    private static QueuedJob job(String... resources) {
        return Samples.job("7.head", resources);
    }

    private QueuedJob settled(QueuedJob job) {
        return settled(job, TWO_NODES);
    }

    /** Lifting a hold takes two plans, and nothing takes more. */
    private QueuedJob settled(QueuedJob job, ClusterNodes cluster) {
        QueuedJob once = Samples.after(rewriter.change(job, cluster), job);
        QueuedJob twice = Samples.after(rewriter.change(once, cluster), once);
        assertThat(rewriter.change(twice, cluster).changesJob()).as("%s", twice).isFalse();
        return twice;
    }

    @Test
    void rewritesAGpuJobWithOneQalter() {
        assertThat(rewriter.change(job("nodes=2:ppn=2:gpus=2"), TWO_NODES).alteration())
                .containsExactly(
                        "-l",
                        "file=4295967296mb",
                        "-l",
                        "gres=gpulease;nodes=2:ppn=2:gpus=2",
                        "-l",
                        "nodes=2:ppn=2:gpulease",
                        "-W",
                        "comment=\"gpulease-gate: asked for nodes=2:ppn=2:gpus=2; Maui starts it when its turn comes"
                                + " and that many GPUs are free\"");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        nodes=1:ppn=4:gpus=1:shared         | 1:ppn=4:gpulease                    | 250000
        nodes=1:ib:gpus=3                   | 1:ppn=1:ib:gpulease                 | 3000000
        nodes=n1:ppn=2:gpus=1+n2:gpus=3     | n1:ppn=2:gpulease+n2:ppn=1:gpulease | 500000
        nodes=2:ppn=2#gpus=1                | 2:ppn=2:gpulease                    | 500000
        nodes=2:ppn=2 gres=gpus:2           | 2:ppn=2:gpulease                    | 1000000
        ncpus=4 gres=gpu:2                  | 1:ppn=1:gpulease                    | 2000000
        nodes=1:ppn=4:ib                    | 1:ppn=4:ib:gpulease                 | 500000
        nodes=1:gpus=1 gres=a:1,b file=10gb | 1:ppn=1:gpulease                    | 1000000
        """)
    void mauiCountsAndThePrologueReadsWhatWasAsked(String resources, String nodes, long megabytes) {
        QueuedJob before = job(resources.split(" "));
        QueuedJob after = settled(before);
        assertThat(after.resources())
                .containsEntry("nodes", nodes)
                .containsEntry("file", ((1L << 32) + megabytes) + "mb");
        assertThat(Submission.current(after.resources()).original()).isEqualTo(Submission.current(before.resources()));
        assertThat(after.holds()).isEqualTo("n");
    }

    @Test
    void aQueueCanImplyGpus() {
        var job = new QueuedJob("7.head", "H", "gpu", "s", "", Map.of("nodes", "2:ppn=2"));
        assertThat(settled(job).comment()).contains("nodes=2:ppn=2 with 1 GPU on each");
        assertThat(settled(job).holds()).isEqualTo("s");
    }

    @ParameterizedTest
    @ValueSource(strings = {"nodes=2:ppn=2", "file=10gb", "procs=8", "nodes=1+1", "nodes=1:gpulease", "gres=gpuram:2"})
    void leavesCpuJobsAlone(String resource) {
        assertThat(rewriter.change(job(resource), TWO_NODES))
                .isEqualTo(new JobChange(Optional.empty(), List.of(), JobChange.Hold.KEEP));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        nodes=1:gpus=5           | the largest has 4 GPUs and 8 processors); ask for less
        nodes=3:gpus=4           | no set of the 2 GPU nodes
        nodes=1:ppn=9:gpus=1     | no set of the 2 GPU nodes
        nodes=1:a100:gpus=1      | no set of the 2 GPU nodes
        gres=gpu:9               | no set of the 2 GPU nodes
        nodes=1:gpus=1+1:gpus=2  | or name each host
        nodes=ib:gpus=1          | no node is named ib
        nodes=1:gpus=1#excl      | without #excl
        procs=8 gres=gpus:1      | cannot count GPUs for procs=
        nodes=1:gpus=two         | does not give a number of GPUs
        x=GRES:gpu@2             | is not a way to ask for GPUs here
        L=tasks=2:gpus=1         | is not a way to ask for GPUs here
        nodes=1:gpus=1 gres=it's | a character that cannot be passed on
        nodes=1:gpus=1 gres=é    | a character that cannot be passed on
        nodes=1:gpus="$(x)é      | 'gpus=?$(x)?'
        """)
    void holdsWhatCannotRunAndSaysWhatToDo(String resources, String reason) {
        QueuedJob before = job(resources.split(" "));
        QueuedJob after = settled(before);
        assertThat(after.holds()).isEqualTo("o");
        assertThat(after.comment()).startsWith("gpulease-gate: held: ").contains(reason);
        assertThat(after.resources()).isEqualTo(before.resources());
    }

    @Test
    void liftsItsHoldOnceTheRequestIsMended() {
        QueuedJob mended = settled(alter(settled(with(job("nodes=1:gpus=5"), "u", "")), "nodes=1:gpus=4"));
        assertThat(mended.holds()).isEqualTo("u");
        assertThat(mended.comment()).contains("asked for nodes=1:gpus=4");
    }

    @Test
    void liftsItsHoldOnceThereAreNodesForTheJob() {
        QueuedJob held = settled(job("nodes=1:gpus=1"), new ClusterNodes(List.of()));
        assertThat(held.comment()).contains("no node has the property gpulease");
        assertThat(settled(held).holds()).isEqualTo("n");
    }

    @Test
    void neverTakesOverAnAdminsHold() {
        QueuedJob held = settled(with(job("nodes=1:gpus=5"), "o", ""));
        assertThat(settled(alter(held, "nodes=1:gpus=4")).holds()).isEqualTo("o");
    }

    @Test
    void keepsThePrologueAndTheAdminsComments() {
        String refusal = "gpulease: requeued: GPU 0 is busy";
        assertThat(settled(with(job("nodes=1:gpus=1"), "n", refusal)).comment()).isEqualTo(refusal);
    }

    @Test
    void aJobWaitsUnheldForFailedGpusAndSilentNodes() {
        var failed = new ClusterNodes(List.of(node("n1", 3, 3)));
        var silent = new ClusterNodes(List.of(new PbsNode("n1", false, 8, Set.of("gpulease"), 0, "")));
        for (ClusterNodes cluster : List.of(failed, silent)) {
            QueuedJob job = settled(job("nodes=1:gpus=4"), cluster);
            assertThat(job.holds()).isEqualTo("n");
            assertThat(job.comment()).contains("waits for nodes or GPUs to return to service");
            assertThat(settled(job).comment()).contains("when its turn comes");
        }
    }

    @Test
    void followsAUsersLaterQalter() {
        QueuedJob rewritten = settled(job("nodes=1:ppn=2:gpus=1", "gres=matlab", "file=1gb"));
        assertThat(settled(alter(rewritten, "nodes=1:ppn=2:gpus=4")).resources())
                .containsEntry("gres", "matlab+gpulease;nodes=1:ppn=2:gpus=4;file=1gb")
                .containsEntry("file", "4296967296mb");
        assertThat(settled(alter(rewritten, "file=5gb")).resources())
                .containsEntry("gres", "matlab+gpulease;nodes=1:ppn=2:gpus=1;file=5gb")
                .containsEntry("file", "4295467296mb");
        assertThat(settled(alter(rewritten, "gres=gpus:3")).resources()).containsEntry("file", "4296467296mb");
    }

    @Test
    void aJobAlteredToNeedNoGpusIsNoLongerCounted() {
        assertThat(settled(alter(settled(job("nodes=1:gpus=1", "file=1gb")), "nodes=1:ppn=2"))
                        .resources())
                .isEqualTo(Map.of("nodes", "1:ppn=2", "file", "1gb"));
        assertThat(settled(alter(settled(job("nodes=1:gpus=1")), "nodes=1")).resources())
                .isEqualTo(Map.of("nodes", "1", "file", "4294967296mb"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"gres=matlab", "nodes=1:ppn=4:gpulease"})
    void holdsAJobWhoseQalterLostItsGpus(String change) {
        QueuedJob job = settled(alter(settled(job("nodes=1:gpus=1")), change));
        assertThat(job.holds()).isEqualTo("o");
        assertThat(job.comment()).contains("was changed");
    }
}
