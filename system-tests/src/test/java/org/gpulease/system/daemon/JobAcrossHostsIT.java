package org.gpulease.system.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Jobs on several hosts, with real munged and daemons in network namespaces. */
class JobAcrossHostsIT {
    static final String LONG = "gpu-2-16.compute.a-rather-long-domain.example";
    static final String FOUR = "nodes=2:ppn=2:gpus=2";
    static final String EXCLUSIVE = "exclusive_process";

    static Network network;
    static TestNode n1;
    static TestNode n10;
    static TestNode far;
    static PretendMom mom;
    static int lastJob;

    @BeforeAll
    static void startCluster() {
        network = new Network("n1", "n10", LONG).withMunge();
        n1 = new TestNode(network.host("n1"), StandIn.v100s(4));
        n10 = new TestNode(network.host("n10"), StandIn.v100s(4));
        far = new TestNode(network.host(LONG), StandIn.v100s(4));
        mom = new PretendMom(n1, n10, far);
        Stream.of(n1, n10, far).parallel().forEach(JobAcrossHostsIT::start);
    }

    static void start(TestNode node) {
        node.start();
        Eventually.holds(() -> assertThat(node.admin("ss", "-Hltn").succeed()).contains(":15012"));
    }

    @AfterAll
    static void stopCluster() {
        if (network != null) {
            Stream.of(n1, n10, far).forEach(TestNode::close);
            network.close();
        }
    }

    @AfterEach
    void nothingIsLeftAnywhere() {
        Stream.of(n1, n10, far).forEach(TestNode::awaitClean);
    }

    static PretendJob submit(String resources, String... nodeFile) {
        return mom.submit(++lastJob + ".head", resources, nodeFile);
    }

    /** Before the epilogue, which Torque would also run. */
    static void assertRequeued(PretendJob job, Result prologue, String reason, TestNode... holdingNothing) {
        assertThat(prologue.status()).as("%s", prologue).isEqualTo(2);
        assertThat(prologue.err()).contains(reason);
        assertThat(job.gpuFile()).isEmpty();
        for (TestNode node : holdingNothing) {
            assertThat(node.states()).containsOnly("free");
            assertThat(node.gpus().modes()).containsOnly("default");
        }
    }

    @Test
    void twoHostsGetFourLinesAndTheirModes() {
        Running user = n1.hold("");
        PretendJob job = submit(FOUR, "n10", "n10", "n1", "n1").start();
        user.finish();
        assertThat(job.gpuFile()).containsExactly("n10-gpu1", "n10-gpu2", "n1-gpu1", "n1-gpu2");
        for (TestNode node : List.of(n1, n10)) {
            assertThat(job.visibleOn(node.host().name())).isEqualTo("1,2");
            assertThat(node.column("computeMode")).containsExactly("default", EXCLUSIVE, EXCLUSIVE, "default");
        }
        assertThat(job.epilogue().status()).isZero();
        assertThat(List.of(n1.gpus().modes(), n10.gpus().modes()))
                .allSatisfy(modes -> assertThat(modes).containsOnly("default"));
        job.vanish();
    }

    @Test
    void unequalPartsAndLongNames() {
        Running user = far.hold("");
        PretendJob job = submit("nodes=n1:ppn=2:gpus=1+n10:ppn=1:gpus=3+" + LONG + ":gpus=2", "n1", "n1", "n10", LONG)
                .start();
        assertThat(job.gpuFile())
                .containsExactly("n1-gpu0", "n10-gpu0", "n10-gpu1", "n10-gpu2", LONG + "-gpu1", LONG + "-gpu2");
        assertThat(Stream.of("n1", "n10", LONG).map(job::visibleOn)).containsExactly("0", "0,1,2", "1,2");
        user.finish();
        job.end();
    }

    @Test
    void aPackedRequest() {
        PretendJob job = submit("nodes=3:ppn=2:gpus=2", "n1", "n1", "n1", "n1", "n10", "n10")
                .start();
        assertThat(Stream.of("n1", "n10").map(job::visibleOn)).containsExactly("0,1,2,3", "0,1");
        job.end();
    }

    @Test
    void aMotherSuperiorWithoutAShare() {
        PretendJob job = submit("nodes=n1:ppn=1+n10:ppn=1:gpus=1", "n1", "n10").start();
        assertThat(job.gpuFile()).containsExactly("n10-gpu0");
        assertThat(Stream.of("n1", "n10").map(job::visibleOn)).containsExactly("-1", "0");
        job.end();
    }

    @Test
    void torquesOwnChoiceIsAdoptedOnEveryHost() {
        PretendJob job = submit("nodes=2:gpus=1", "n1", "n10")
                .withTorquesChoice("n10-gpu3", "n1-gpu1")
                .start();
        assertThat(Stream.of("n1", "n10").map(job::visibleOn)).containsExactly("1", "3");
        job.end();
    }

    @Test
    void aModeIsSetAndChangedOnEveryHost() {
        Stream.of(n1, n10).forEach(node -> node.gpus().setMode(0, EXCLUSIVE));
        PretendJob job = submit("procs=8,gres=gpus:1:shared", "n1", "n1", "n1", "n1", "n10", "n10", "n10", "n10")
                .start();
        assertThat(Stream.of(n1, n10).map(node -> node.gpus().modes().get(0))).containsOnly("default");
        job.task("n10", "gpulease", "mode", EXCLUSIVE).succeed();
        assertThat(Stream.of(n1, n10).map(node -> node.gpus().modes().get(0))).containsOnly(EXCLUSIVE);
        job.script("gpulease mode default").succeed();
        job.end();
        assertThat(Stream.of(n1, n10).map(node -> node.gpus().modes().get(0))).containsOnly(EXCLUSIVE);
        Stream.of(n1, n10).forEach(node -> node.gpus().setMode(0, "default"));
    }

    @Test
    void everyHostCleansUpAfterASkippedEpilogue() {
        submit(FOUR, "n1", "n1", "n10", "n10").start().vanish();
    }

    @Test
    void aSisterThatIsFull() {
        Running user = n10.hold("-n 3");
        PretendJob job = submit(FOUR, "n1", "n1", "n10", "n10");
        assertRequeued(job, job.prologue(), "pid " + user.pid(), n1);
        assertThat(n10.states()).containsExactly("leased", "leased", "leased", "free");
        user.finish();
        job.end();
    }

    @Test
    void aSisterThatIsDown() {
        n10.daemon().kill();
        PretendJob job = submit(FOUR, "n1", "n1", "n10", "n10");
        assertRequeued(job, job.prologue(), "n10", n1);
        start(n10);
        job.end();
    }

    /** Its GPUs hang only once it has made its offer, when they are read for the reservation. */
    @Test
    void aSisterThatIsSlowToReserve() {
        PretendJob job = submit("nodes=2:gpus=4", "n1", "n10");
        Supplier<Result> prologue = reserveUntilStuck(job, n10);
        n10.daemon().signal("STOP");
        n10.gpus().setFault(0, "");
        assertRequeued(job, prologue.get(), "n10", n1);

        n10.daemon().signal("CONT");
        n10.awaitStates("free", "free", "free", "free");
        job.end();
    }

    static Supplier<Result> reserveUntilStuck(PretendJob job, TestNode stuck) {
        stuck.states();
        stuck.gpus().setFault(0, "hang");
        Supplier<Result> prologue = job.beginPrologue();
        Eventually.holds(() -> assertThat(Scratch.read(stuck.runDir().resolve("jobs/" + job.id() + ".json")))
                .contains("RESERVED"));
        return prologue;
    }

    @Test
    void aSisterKilledBetweenReserveAndConfirm() {
        PretendJob job = submit("nodes=3:gpus=4", "n1", "n10", LONG);
        // The long name sorts first, so it has reserved by the time that n10 is asked.
        Supplier<Result> prologue = reserveUntilStuck(job, n10);
        assertThat(far.gpus().modes()).containsOnly(EXCLUSIVE);
        far.daemon().kill();
        n10.gpus().setFault(0, "");
        assertRequeued(job, prologue.get(), LONG, n1, n10);

        start(far);
        far.awaitClean();
        job.end();
    }

    @Test
    void aMotherSuperiorKilledBeforeItConfirms() {
        PretendJob job = submit("nodes=3:gpus=4", "n1", "n10", LONG);
        Supplier<Result> prologue = reserveUntilStuck(job, n10);
        n1.daemon().kill();
        n10.gpus().setFault(0, "");
        assertThat(prologue.get().status()).isEqualTo(2);

        // The job's files are still there, so only the reservations' lapse can free these.
        Stream.of(n10, far).forEach(TestNode::awaitClean);
        start(n1);
        job.end();
    }

    @Test
    void jobsThatReserveInOppositeOrderBothRun() {
        for (int round = 0; round < 3; round++) {
            List<PretendJob> jobs =
                    List.of(submit("nodes=2:gpus=4", "n1", "n10"), submit("nodes=2:gpus=4", "n10", "n1"));
            List<Integer> statuses = jobs.stream().map(PretendJob::beginPrologue).toList().stream()
                    .map(prologue -> prologue.get().status())
                    .toList();
            assertThat(statuses).containsExactlyInAnyOrder(0, 2);
            jobs.get(statuses.indexOf(0)).end();
            PretendJob second = jobs.get(statuses.indexOf(2)).start();
            assertThat(second.gpuFile()).hasSize(8);
            second.end();
        }
    }

    @Test
    void gpuFreeInAJobThatAskedForNoneTakesTheSameGpusEverywhere() {
        Running user = n10.hold("");
        PretendJob job = submit("nodes=2:ppn=2", "n1", "n1", "n10", "n10").start();
        Result result = job.script("export CUDA_VISIBLE_DEVICES=`gpu-free`; echo $CUDA_VISIBLE_DEVICES; gpu-free")
                .run();
        assertThat(result.lines()).containsExactly("1,2", "1,2");
        assertThat(result.err()).containsOnlyOnce("took 4 GPUs");
        assertThat(job.gpuFile()).containsExactly("n1-gpu1", "n1-gpu2", "n10-gpu1", "n10-gpu2");
        assertThat(job.visibleOn("n10")).isEqualTo("1,2");
        user.finish();

        job.script("gpulease release").succeed();
        assertThat(job.gpuFile()).isEmpty();
        assertThat(List.of(n1.states(), n10.states()))
                .allSatisfy(states -> assertThat(states).containsOnly("free"));
        job.end();
    }

    @Test
    void aRunningJobWaitsHoldingNothingAndProloguesGiveWayToIt() {
        Running user = n10.hold("-n 3");
        PretendJob legacy = submit("nodes=2:ppn=2", "n1", "n1", "n10", "n10").start();
        assertThat(legacy.script("gpu-free --no-wait").run())
                .extracting(Result::status, Result::out)
                .containsExactly(75, "-1\n");
        Running script = legacy.script("gpu-free").start().awaitErr("waiting for 2 GPUs on n10");
        Eventually.holds(() -> assertThat((List<?>) n1.status().get("waiting")).hasSize(1));
        assertThat(n1.states()).containsOnly("free");

        PretendJob later = submit("nodes=1:gpus=1", "n1");
        assertRequeued(later, later.prologue(), legacy.id(), n1);
        later.end();
        n10.daemon().kill();
        start(n10);
        user.finish();
        assertThat(script.succeed()).isEqualTo("0,1");
        legacy.end();
    }

    @Test
    void aRunningJobKeepsItsGpusThroughRestarts() {
        PretendJob job = submit(FOUR, "n1", "n1", "n10", "n10").start();
        Stream.of(n1, n10).forEach(node -> node.daemon().kill());
        assertThat(job.visibleOn("n10")).isEqualTo("0,1");
        Stream.of(n1, n10).parallel().forEach(JobAcrossHostsIT::start);
        assertThat(n10.states()).containsExactly("leased", "leased", "free", "free");
        assertThat(job.epilogue().status()).isZero();
        assertThat(n10.states()).containsOnly("free");
        job.vanish();
    }
}
