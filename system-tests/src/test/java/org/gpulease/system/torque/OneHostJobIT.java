package org.gpulease.system.torque;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.shell.Apps;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job's life on one host with the usual settings. The tests share a daemon, and each leaves it clean. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OneHostJobIT {
    private static final String EXCLUSIVE = "exclusive_process";

    private final TestNode node = new TestNode(4);
    private final PretendMom mom = new PretendMom(node);
    private final List<PretendJob> jobs = new ArrayList<>();
    private int lastNumber;

    @BeforeAll
    void start() {
        node.start();
    }

    @AfterEach
    void nothingIsLeft() {
        jobs.forEach(PretendJob::end);
        jobs.clear();
        node.awaitClean();
    }

    @AfterAll
    void close() {
        node.close();
    }

    private PretendJob submit(String resources, int slots) {
        return submit(++lastNumber + ".head", resources, slots);
    }

    private PretendJob submit(String id, String resources, int slots) {
        jobs.add(mom.submit(id, resources, Collections.nCopies(slots, "n1").toArray(String[]::new)));
        return jobs.get(jobs.size() - 1);
    }

    @Test
    void aJobGetsItsGpusAndGivesThemBack() throws IOException {
        PretendJob job = submit("nodes=1:ppn=2:gpus=2", 2);
        assertThat(job.prologue()).isEqualTo(new Result(0, "", ""));
        assertThat(job.script("echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER; cat $PBS_GPUFILE")
                        .run()
                        .lines())
                .containsExactly("0,1 PCI_BUS_ID", "n1-gpu0", "n1-gpu1");
        assertThat(Files.getPosixFilePermissions(job.gpuFilePath()))
                .isEqualTo(PosixFilePermissions.fromString("rw-r--r--"));
        assertThat(node.gpus().modes()).containsExactly(EXCLUSIVE, EXCLUSIVE, "default", "default");
        assertThat(submit("nodes=1:gpus=1", 1).start().visibleOn("n1")).isEqualTo("2");

        assertThat(job.epilogue()).isEqualTo(new Result(0, "", ""));
        assertThat(node.states()).containsExactly("free", "free", "leased", "free");
        assertThat(node.gpus().modes()).containsExactly("default", "default", EXCLUSIVE, "default");
        assertThat(job.visibleOn("n1")).isEqualTo("-1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            nodes=1:gpus=1:exclusive_process    | 1 | 0       | exclusive_process
            nodes=1:gpus=1:shared               | 1 | 0       | default
            nodes=1:gpus=1:default:reseterr     | 1 | 0       | default
            nodes=n1:ppn=2:gpus=3               | 2 | 0,1,2   | exclusive_process
            nodes=2:ppn=2:gpus=2                | 4 | 0,1,2,3 | exclusive_process
            gres=gpu:2                          | 1 | 0,1     | exclusive_process
            nodes=1:ppn=2,gres=gpu:2            | 2 | 0,1     | exclusive_process
            ncpus=2,gres=gpus:2                 | 1 | 0,1     | exclusive_process
            ncpus=2,gpus=2                      | 1 | 0,1     | exclusive_process
            procs=8,gres=gpus:1:shared          | 8 | 0       | default
            ''                                  | 1 | -1      | default
            nodes=1:ppn=2                       | 2 | -1      | default
            procs=3                             | 3 | -1      | default
            nodes=1,other=x,nodes=9:gpus=9      | 1 | -1      | default
            nodes=1,other=x,gpus=9              | 1 | -1      | default
            """)
    void eachFormOfRequestIsUnderstood(String resources, int slots, String visible, String mode) {
        PretendJob job = submit(resources, slots).start();
        assertThat(job.visibleOn("n1")).isEqualTo(visible);
        assertThat(node.gpus().modes().get(0)).isEqualTo(mode);
        assertThat(Files.exists(job.gpuFilePath())).isEqualTo(!visible.equals("-1"));
    }

    @Test
    void aJobThatTheGateRewroteGetsItsGpusAndItsOwnFileLimit() {
        PretendJob job = submit(
                        "nodes=1:ppn=2:gpulease,file=4295967296mb,gres=matlab+gpulease;nodes=1:ppn=2:gpus=2;file=3mb",
                        2)
                .start();
        assertThat(job.script("echo $CUDA_VISIBLE_DEVICES; ulimit -f").run().lines())
                .containsExactly("0,1", "3072");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--", "-x", "--help", "@/etc/passwd", "a;$(x),gpus=9*\"<`", "${env:PATH}"})
    void aJobsNameIsOnlyText(String name) {
        PretendJob job = submit("nodes=1:gpus=1", 1).named(name);
        assertThat(job.prologue()).isEqualTo(new Result(0, "", ""));
        assertThat(job.gpuFile()).containsExactly("n1-gpu0");
    }

    @Test
    void theTasksOfAnArrayAreJobsOfTheirOwn() {
        PretendJob first = submit("900[1].head", "nodes=1:gpus=1", 1).start();
        PretendJob tenth = submit("900[10].head", "nodes=1:gpus=1", 1).start();
        assertThat(first.gpuFile()).containsExactly("n1-gpu0");
        first.end();
        assertThat(tenth.visibleOn("n1")).isEqualTo("1");
        assertThat(node.states()).containsExactly("free", "leased", "free", "free");
    }

    @Test
    void hooksMayBeRepeated() {
        Running shell = node.hold("");
        PretendJob job = submit("nodes=1:gpus=2", 1).start();
        shell.finish();
        node.awaitStates("free", "leased", "leased", "free");
        assertThat(job.start().gpuFile()).containsExactly("n1-gpu1", "n1-gpu2");
        job.end();
        PretendJob next = submit("nodes=1:gpus=4", 1).start();
        assertThat(job.epilogue()).isEqualTo(new Result(0, "", ""));
        assertThat(next.visibleOn("n1")).isEqualTo("0,1,2,3");
    }

    @Test
    void aNewRunWithTheSameIdReplacesOneWhoseEpilogueNeverRan() {
        submit("901.head", "nodes=1:gpus=4", 1).start();
        assertThat(submit("901.head", "nodes=1:gpus=1", 1).start().gpuFile()).containsExactly("n1-gpu0");
        assertThat(node.states()).containsExactly("leased", "free", "free", "free");
        PretendJob third = submit("901.head", "nodes=1", 1).start();
        assertThat(third.gpuFilePath()).doesNotExist();
        assertThat(third.visibleOn("n1")).isEqualTo("-1");
    }

    @Test
    void aSkippedEpilogueLeaksNothing() {
        submit("nodes=1:gpus=4", 1).start().vanish();
        PretendJob next = submit("nodes=1:gpus=4", 1).start();
        next.vanish();
        node.awaitClean();
    }

    @Test
    void hooksWorkWhenCopiedOrLinkedIntoMomPriv() {
        PretendJob job = submit("nodes=1:gpus=1", 1);
        Path momPriv = PretendMom.spool(node).resolve("mom_priv");
        Launch.of("cp", PretendMom.hook("prologue"), momPriv).succeed();
        Launch.of("ln", "-s", PretendMom.hook("epilogue"), momPriv).succeed();
        callAt(momPriv.resolve("prologue"), job.prologueCommand(), job);
        assertThat(job.visibleOn("n1")).isEqualTo("0");
        callAt(momPriv.resolve("epilogue"), job.epilogueCommand(), job);
        assertThat(node.states()).containsOnly("free");
    }

    private void callAt(Path hook, List<String> command, PretendJob job) {
        node.admin(Stream.concat(Stream.of(hook), command.stream().skip(1)).toArray())
                .env(job.hookEnvironment())
                .succeed();
    }

    @Test
    void gpuFreePrintsTheJobsShareOrLeasesFromIt() {
        submit("nodes=1:gpus=1", 1).start();
        PretendJob job = submit("nodes=1:gpus=2", 1).start();
        assertThat(job.script("echo $(gpu-free); A=$(gpu-free -n 1); B=$(gpu-free -n 1); echo $A $B")
                        .run()
                        .lines())
                .containsExactly("1,2", "1 2");
        Result tooMany = job.script("gpu-free -n 3").run();
        assertThat(tooMany.out()).isEqualTo("-1\n");
        assertThat(tooMany.status()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"(LINE; ./app $task wait; :) &", "LINE; ./app $task wait &"})
    void tasksThatEachTakeTheJobsShareTakeTurns(String task) {
        Apps.on(node).admin("rm", "-f", "a.stop", "b.stop").succeed();
        String line = "export CUDA_VISIBLE_DEVICES=$(gpu-free)";
        Running script = submit("nodes=1:gpus=2", 1)
                .start()
                .script(line + "; for task in a b; do " + task.replace("LINE", line) + " done; wait")
                .start()
                .awaitErr("use gpu-free -n 1");
        String first = script.awaitLines(1).get(0);
        Apps.stop(node, first.substring(0, 1));
        assertThat(script.awaitLines(2)).containsExactlyInAnyOrder("a 0,1", "b 0,1");
        Apps.stop(node, "a");
        Apps.stop(node, "b");
        script.succeed();
    }

    @Test
    void ranksThatEachCallGpuFreeAllGetTheShareAtOnce() {
        Apps.on(node);
        Running script = submit("nodes=1:ppn=2:gpus=2", 2)
                .start()
                .script("for rank in 0 1; do OMPI_COMM_WORLD_RANK=$rank sh -c"
                        + " 'G=$(gpu-free); echo $G; until [ -e ranks.stop ]; do sleep 0.1; done' & done; wait")
                .start();
        assertThat(script.awaitLines(2)).containsOnly("0,1");
        Apps.stop(node, "ranks");
        script.succeed();
    }

    @Test
    void gpuFreeGivesAJobWithoutGpusOneForEachProcessor() {
        PretendJob job = submit("nodes=1:ppn=2", 2).start();
        Result result = job.script(
                        "export CUDA_VISIBLE_DEVICES=`gpu-free`; echo $CUDA_VISIBLE_DEVICES; cat $PBS_GPUFILE")
                .run();
        assertThat(result.lines()).containsExactly("0,1", "n1-gpu0", "n1-gpu1");
        assertThat(result.err()).contains("2 GPUs");
        assertThat(job.start().gpuFile()).containsExactly("n1-gpu0", "n1-gpu1");
        assertThat(job.visibleOn("n1")).isEqualTo("0,1");
    }

    @Test
    void gpuFreeWithACountIsAnOrdinaryLeaseInAJobWithoutGpus() {
        PretendJob job = submit("nodes=1:ppn=4", 4).start();
        assertThat(job.script("echo $(gpu-free -n 1)").succeed()).isEqualTo("0");
        assertThat(job.gpuFilePath()).doesNotExist();
        node.awaitStates("free", "free", "free", "free");
    }

    @Test
    void aTaskFarmSharesOutTheJobsOwnGpus() {
        submit("nodes=1:gpus=1", 1).start();
        PretendJob job = submit("nodes=1:gpus=2", 1).start();
        // mkdir fails if two tasks have one GPU at once.
        Result farm = job.script("""
                        for task in $(seq 12); do
                          gpulease run -n 1 -- sh -c 'g=$CUDA_VISIBLE_DEVICES
                            mkdir on$g && sleep 0.1 && rmdir on$g && echo $g' &
                        done
                        wait""").run();
        assertThat(farm.lines()).as(farm.err()).hasSize(12).containsOnly("1", "2");
        assertThat(node.states()).containsExactly("leased", "leased", "leased", "free");
    }

    @Test
    void anOrdinaryUserCannotActAsAHook() {
        assumeTrue(Launch.ROOT);
        PretendJob running = submit("nodes=1:gpus=1", 1).start();
        PretendJob waiting = submit("nodes=1:gpus=1", 1);
        for (Launch hook : List.of(
                node.user(running.epilogueCommand().toArray()).env(running.hookEnvironment()),
                node.user(waiting.prologueCommand().toArray()).env(waiting.hookEnvironment()))) {
            Result result = hook.run();
            assertThat(result.status()).isEqualTo(77);
            assertThat(result.err()).contains("only pbs_mom");
        }
        assertThat(node.states()).containsExactly("leased", "free", "free", "free");
        assertThat(mom.comment(waiting)).isEmpty();
    }

    @Test
    void namingAnothersJobGivesNoneOfItsGpus() {
        assumeTrue(Launch.ROOT);
        jobs.add(mom.submitAs("daemon", "902.head", "nodes=1:gpus=2", "n1").start());
        assertThat(node.bash("echo $(gpu-free)").env("PBS_JOBID", "902.head").succeed())
                .isEqualTo("2");
    }
}
