package org.gpulease.system.fence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.harness.StandIn.uuid;

import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.FencedCluster;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * Two hosts on which a job of the same user and one of another run throughout, each on a GPU of both. They leave GPUs 1
 * and 3 of n1, and 0 and 2 of n2.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnBusyHosts {
    static final String N1_FIRST = "n1 " + uuid(1);
    static final String N1_SECOND = "n1 " + uuid(3);
    static final String N2_FIRST = "n2 " + uuid(0);
    static final String N2_SECOND = "n2 " + uuid(2);

    private final FencedCluster.Cgroups version;
    private int submitted;
    private List<PretendJob> neighbours;
    private List<Running> theirPrograms;
    FencedCluster cluster;
    PretendJob job;

    OnBusyHosts(FencedCluster.Cgroups version) {
        this.version = version;
    }

    @BeforeAll
    void startNeighbours() {
        cluster = new FencedCluster(version, "n1", "n2").start();
        neighbours = List.of(neighbour("daemon", 0, 3), neighbour(Launch.USER, 2, 1));
        theirPrograms = neighbours.stream()
                .flatMap(other -> Stream.of("n1", "n2")
                        .map(host -> other.task(host, "/run/cuda-app", "-w").start()))
                .toList();
        assertThat(theirPrograms.stream().map(program -> program.awaitLines(1).get(0)))
                .containsExactly("n1 " + uuid(0), "n2 " + uuid(3), "n1 " + uuid(2), "n2 " + uuid(1));
    }

    private PretendJob neighbour(String user, int onN1, int onN2) {
        return cluster.mom()
                .submitAs(user, nextId(), "nodes=2:gpus=1", "n1", "n2")
                .withTorquesChoice("n1-gpu" + FencedCluster.MINORS.get(onN1), "n2-gpu" + FencedCluster.MINORS.get(onN2))
                .start();
    }

    String nextId() {
        return ++submitted + "[1].head";
    }

    @AfterEach
    void endJob() {
        job.end();
        cluster.node("n1").awaitStates("leased", "free", "leased", "free");
        cluster.node("n2").awaitStates("free", "leased", "free", "leased");
        assertThat(theirPrograms).allMatch(Running::isAlive);
    }

    @AfterAll
    void endNeighbours() {
        try (FencedCluster hosts = cluster) {
            if (neighbours != null) {
                neighbours.forEach(PretendJob::end);
                hosts.awaitClean();
            }
        }
    }

    void startOnAllFreeGpus() {
        job = cluster.mom()
                .submit(nextId(), "nodes=2:ppn=2:gpus=2", "n1", "n1", "n2", "n2")
                .start();
    }

    List<String> lines(String script) {
        Result result = job.script(script).run();
        assertThat(result.err()).isEmpty();
        return result.lines();
    }

    @Test
    void aJobKnowsItsGpusFromZeroOnHostsWhoseFreeIndicesDiffer() {
        startOnAllFreeGpus();
        assertThat(job.gpuFile()).containsExactly("n1-gpu0", "n1-gpu1", "n2-gpu0", "n2-gpu1");
        assertThat(lines("echo $CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES; gpu-free; gpufile devices"))
                .containsExactly("0,1 " + uuid(1) + "," + uuid(3), "0,1", "0,1");
        assertThat(job.task("n2", "sh", "-c", "echo $CUDA_VISIBLE_DEVICES; /run/cuda-app -c")
                        .run()
                        .lines())
                .containsExactly("0,1", N2_FIRST + "," + uuid(2));
        assertThat(cluster.node("n1").states()).allMatch("leased"::equals);
    }

    @Test
    void whateverItsScriptDoesItLandsOnItsOwn() {
        startOnAllFreeGpus();
        assertThat(lines("""
                        CUDA_VISIBLE_DEVICES=0 /run/cuda-app
                        CUDA_VISIBLE_DEVICES=2 /run/cuda-app
                        CUDA_VISIBLE_DEVICES=%s /run/cuda-app
                        env -i /run/cuda-app -c
                        for n in $(sed -n 's/^n1-gpu//p' $PBS_GPUFILE); do
                          /run/cuda-app -d $n
                          CUDA_VISIBLE_DEVICES=$n /run/cuda-app
                        done
                        """.formatted(uuid(2))))
                .containsExactly(
                        N1_FIRST,
                        "n1 no CUDA device",
                        "n1 no CUDA device",
                        N1_FIRST + "," + uuid(3),
                        N1_FIRST,
                        N1_FIRST,
                        N1_SECOND,
                        N1_SECOND);
    }

    @Test
    void leasesInsideItAreNumberedWithinItsFenceWhateverItsVariablesSay() {
        startOnAllFreeGpus();
        assertThat(lines("""
                        export CUDA_VISIBLE_DEVICES=$(gpu-free -n 1); echo $CUDA_VISIBLE_DEVICES; /run/cuda-app
                        env -i $(type -P gpulease) run -- sh -c 'echo $CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES; /run/cuda-app'
                        gpulease release --gpu 0
                        PBS_JOBID='%s' gpulease run -n 2 -- /run/cuda-app -c
                        """.formatted(neighbours.get(1).id())))
                .containsExactly("0", N1_FIRST, "1 " + uuid(3), N1_SECOND, N1_FIRST + "," + uuid(3));
    }

    @Test
    void optionsAndValuesNameItsGpusByItsOwnNumbers() {
        startOnAllFreeGpus();
        Result result = job.script("""
                        gpulease run --gpus 1 -- /run/cuda-app
                        gpulease run --gpus 0-1 -n 2 -- /run/cuda-app -c
                        gpu-free --gpus 3
                        """).run();
        assertThat(result.lines()).containsExactly(N1_SECOND, N1_FIRST + "," + uuid(3), "-1");
        assertThat(result.err()).contains("this job has no GPU '3' here", "(0,1)");

        // With none free, a script is given its caller's GPU only if it is seen to carry that value.
        Result nested = job.script("""
                        read -r first < <(gpulease run --gpus 0 -- sh -c 'echo $$; exec sleep 60')
                        export CUDA_VISIBLE_DEVICES=$(gpu-free -n 1)
                        bash -c 'export CUDA_VISIBLE_DEVICES=$(gpu-free -n 1 --no-wait); /run/cuda-app; :'
                        kill $first
                        """).run();
        assertThat(nested.lines()).as(nested.err()).containsExactly(N1_SECOND);
    }

    @Test
    void aJobWithoutGpusOpensOnlyWhatItLeases() {
        job = cluster.mom()
                .submit(nextId(), "nodes=2:ppn=2", "n1", "n1", "n2", "n2")
                .start();
        Running early = job.task("n2", "sh", "-c", "env -i /run/cuda-app; read _; env -i /run/cuda-app -c")
                .start();
        early.awaitLines(1);
        Running script = job.script("""
                        all() { env -i /run/cuda-app -c; }
                        narrowed() { until ! all >/dev/null; do sleep 0.05; done; }
                        echo "[${CUDA_VISIBLE_DEVICES-unset}]"; all
                        gpulease run -- sh -c 'echo $CUDA_VISIBLE_DEVICES; env -i /run/cuda-app -c'; narrowed
                        export CUDA_VISIBLE_DEVICES=$(gpu-free); echo $CUDA_VISIBLE_DEVICES; /run/cuda-app -c
                        read -r; gpulease release; all
                        """).start();
        script.awaitLines(6);
        assertThat(job.gpuFile()).containsExactly("n1-gpu0", "n1-gpu1", "n2-gpu0", "n2-gpu1");
        assertThat(early.finish().lines()).containsExactly("n2 no CUDA device", N2_FIRST + "," + uuid(2));
        assertThat(script.finish().lines())
                .containsExactly(
                        "[]",
                        "n1 no CUDA device",
                        uuid(1),
                        N1_FIRST,
                        "0,1",
                        N1_FIRST + "," + uuid(3),
                        "n1 no CUDA device");
    }

    @Test
    void whatItLeavesOnItsGpusIsEndedOnEveryHostAndNothingElse() {
        startOnAllFreeGpus();
        List<Running> strays = Stream.of("n1", "n2")
                .flatMap(host -> Stream.of("-w", "-uwd1").map(options -> leave(host, "/run/cuda-app", options)))
                .toList();
        Running harmless = leave("n2", "sh", "-c", "echo; read _; /run/cuda-app");
        Running outsider = cluster.node("n1").user("/run/cuda-app", "-uwd1").start();
        outsider.awaitLines(1);

        job.epilogue();
        Eventually.holds(() -> assertThat(strays).noneMatch(Running::isAlive));
        assertThat(harmless.finish().lines()).containsExactly("", "n2 no CUDA device");
        assertThat(outsider.isAlive()).isTrue();
        outsider.close();
    }

    /** Neither its session nor its environment ties it to the job. */
    private Running leave(String host, String... command) {
        Running left = job.task(
                        host,
                        Stream.concat(Stream.of("setsid", "env", "-i"), Stream.of(command))
                                .toArray())
                .start();
        left.awaitLines(1);
        return left;
    }
}
