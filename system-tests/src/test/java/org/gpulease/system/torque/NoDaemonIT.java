package org.gpulease.system.torque;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the hooks decide alone. */
class NoDaemonIT {
    private final TestNode node = new TestNode(2);
    private final PretendMom mom = new PretendMom(node);

    @AfterEach
    void close() {
        node.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "nodes=1:ppn=2:gpu",
                "nodes=1:gpus=0",
                "gres=gpumem:4+gpu:0",
                "nodes=1,other=x,nodes=9:gpus=9"
            })
    void aCpuJobRunsAndEndsInSilence(String resources) {
        PretendJob job = mom.submit("1.head", resources, "n1").named("gpus=9");
        assertThat(job.prologue()).isEqualTo(new Result(0, "", ""));
        assertThat(job.visibleOn("n1")).isEqualTo("-1");
        assertThat(job.epilogue()).isEqualTo(new Result(0, "", ""));
        assertThat(mom.calls("qalter")).isEmpty();
    }

    @Test
    void aGpuJobInAnyFormIsRequeuedAMinuteAhead() {
        Scratch.write(node.runDir().resolve("implied-gpus"), "QUEUE=gpuq\nPROPERTY=v100\n");
        List<PretendJob> jobs = List.of(
                mom.submit("1.head", "nodes=1:gpus=1", "n1"),
                mom.submit("2.head", "gres=matlab+gpu", "n1"),
                mom.submit("3.head", "gres=gpus:02", "n1"),
                mom.submit("4.head", "nodes=1:gpulease,gres=gpulease;nodes=1:gpus=1", "n1"),
                mom.submit("5.head", "ncpus=2,gpus=2", "n1"),
                mom.submit("6.head", "", "n1").withTorquesChoice("n1-gpu0"),
                mom.submit("7.head", "", "n1").inQueue("gpuq"),
                mom.submit("8.head", "nodes=1:v100", "n1"));
        Instant before = Instant.now();
        for (Supplier<Result> prologue :
                jobs.stream().map(PretendJob::beginPrologue).toList()) {
            Result result = prologue.get();
            assertThat(result.status()).isEqualTo(2);
            assertThat(result.err()).contains("goes back to the queue", "gpuleased is not running", "ask the admin");
        }
        for (PretendJob job : jobs) {
            assertThat(mom.startTimes(job)).singleElement().matches(time -> time.isAfter(before.plusSeconds(59)));
            assertThat(mom.comment(job)).startsWith("gpulease: requeued: gpuleased is not running");
        }
    }

    @Test
    void aPrologueThatIsSignalledDoesNotPassForASuccess() {
        PretendJob job = mom.submit("1.head", "nodes=1:gpus=1", "n1");
        Running prologue = node.admin(job.prologueCommand().toArray())
                .env(job.hookEnvironment())
                .start();
        Eventually.holds(
                () -> assertThat(ProcessHandle.of(prologue.pid()).orElseThrow().children())
                        .anyMatch(child -> child.info().command().orElse("").endsWith("sleep")));
        prologue.signal("TERM");
        assertThat(prologue.finish().status()).isEqualTo(2);
    }

    @Test
    void aSisterDoesNothing() {
        PretendJob job = mom.submit("1.head", "nodes=1:gpus=1", "n1");
        for (List<String> hook : List.of(job.prologueCommand(), job.epilogueCommand())) {
            assertThat(node.admin(hook.toArray())
                            .env(job.hookEnvironment())
                            .env("PBS_NODENUM", 1)
                            .run())
                    .isEqualTo(new Result(0, "", ""));
        }
    }
}
