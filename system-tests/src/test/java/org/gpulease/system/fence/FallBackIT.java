package org.gpulease.system.fence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.StandIn.uuid;

import java.nio.file.Path;
import java.util.stream.IntStream;
import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Jobs that cannot be fenced, and fences whose daemon is away. */
class FallBackIT {
    static final String SEES = "echo $CUDA_VISIBLE_DEVICES; /run/cuda-app; env -i /run/cuda-app -c";
    static final String ALL =
            String.join(",", IntStream.range(0, 4).mapToObj(StandIn::uuid).toList());

    FencedCluster cluster;

    @AfterEach
    void stop() {
        if (cluster != null) {
            cluster.close();
        }
    }

    @Test
    void oneHostThatCannotFenceLeavesTheJobWithTheHostsIndices() {
        cluster = new FencedCluster(FencedCluster.Cgroups.any(), "n1", "n2");
        TestNode n1 = cluster.node("n1");
        TestNode n2 = cluster.node("n2");
        n2.admin("rm", "/dev/nvidia3").succeed();
        cluster.start();
        Running other = n1.hold("");

        PretendJob job =
                cluster.mom().submit("1.head", "nodes=2:gpus=1", "n1", "n2").start();
        assertThat(job.gpuFile()).containsExactly("n1-gpu1", "n2-gpu1");
        for (String host : new String[] {"n1", "n2"}) {
            assertThat(job.task(host, "sh", "-c", SEES).run().lines())
                    .containsExactly("1", host + " " + uuid(1), host + " " + ALL);
        }
        job.end();

        // Its script is in a fence before it is known that the job will need n2's GPUs.
        PretendJob legacy =
                cluster.mom().submit("2.head", "nodes=2:ppn=1", "n1", "n2").start();
        assertThat(legacy.script("env -i /run/cuda-app; export CUDA_VISIBLE_DEVICES=$(gpu-free); " + SEES)
                        .run()
                        .lines())
                .containsExactly("n1 no CUDA device", "1", "n1 " + uuid(1), "n1 " + ALL);
        legacy.end();

        assertThat(doctor(n1)).containsPattern("ok +fence +a trial fence");
        assertThat(doctor(n2))
                .containsPattern("WARN +fence .*has no device file")
                .contains("run nvidia-smi as root");
        other.finish();
        cluster.awaitClean();
    }

    private String doctor(TestNode node) {
        return node.admin(
                        "gpuleased",
                        "doctor",
                        "--config",
                        "/dev/null",
                        "--run-dir",
                        node.runDir(),
                        "--torque-home",
                        PretendMom.spool(node))
                .env(node.gpus().environment())
                .run()
                .out();
    }

    @Test
    void aJobFromBeforeTheUpgradeKeepsItsNumbersBesideAFencedOne() {
        cluster = new FencedCluster(FencedCluster.Cgroups.any(), "n1");
        TestNode node = cluster.node("n1").startWith("--fence", false);
        Running other = node.hold("");
        PretendJob earlier =
                cluster.mom().submit("1.head", "nodes=1:gpus=1", "n1").start();
        node.daemon().kill();
        // As release 0.2.0 wrote them.
        Path record = node.runDir().resolve("jobs/1.head.json");
        assertThat(Scratch.read(record)).contains("\"fenced\":false,");
        Scratch.write(record, Scratch.read(record).replace("\"fenced\":false,", ""));
        Scratch.write(node.runDir().resolve("jobs/1.head.env"), "GPULEASE_FORMAT=1\nCUDA_VISIBLE_DEVICES=1\n");
        node.start();

        PretendJob later =
                cluster.mom().submit("2.head", "nodes=1:gpus=1", "n1").start();
        assertThat(earlier.gpuFile()).containsExactly("n1-gpu1");
        assertThat(earlier.script("gpu-free -n 1; " + SEES).run().lines())
                .containsExactly("1", "1", "n1 " + uuid(1), "n1 " + ALL);
        assertThat(later.script(SEES).run().lines()).containsExactly("0", "n1 " + uuid(2), "n1 " + uuid(2));
        earlier.end();
        later.end();
        other.finish();
        cluster.awaitClean();
    }

    @Test
    void fencesOutlastTheDaemonAndATaskThatCannotJoinGetsUuids() {
        cluster = new FencedCluster(FencedCluster.Cgroups.any(), "n1").start();
        TestNode node = cluster.node("n1");
        Running other = node.hold("");
        PretendJob job = cluster.mom().submit("1.head", "nodes=1:gpus=1", "n1").start();
        PretendJob without =
                cluster.mom().submit("2.head", "nodes=1:ppn=1", "n1").start();
        Running script = job.script("echo; read -r; env -i $(type -P gpulease) run -- sh -c '" + SEES + "'")
                .start();
        Running widened = without.script("""
                        export CUDA_VISIBLE_DEVICES=$(gpu-free -n 1); /run/cuda-app; read -r; /run/cuda-app
                        gpulease release; until ! /run/cuda-app -c >/dev/null; do sleep 0.05; done
                        """).start();
        script.awaitLines(1);
        widened.awaitLines(1);

        node.daemon().kill();
        assertThat(job.script("gpufile devices; " + SEES).run().lines())
                .containsExactly(uuid(1), uuid(1), "n1 " + uuid(1), "n1 " + ALL);
        node.start();

        assertThat(script.finish().lines()).containsExactly("", "0", "n1 " + uuid(1), "n1 " + uuid(1));
        assertThat(widened.finish().lines()).containsExactly("n1 " + uuid(2), "n1 " + uuid(2));
        assertThat(job.script(SEES).run().lines()).containsExactly("0", "n1 " + uuid(1), "n1 " + uuid(1));
        job.end();
        without.end();
        other.finish();
        cluster.awaitClean();
    }
}
