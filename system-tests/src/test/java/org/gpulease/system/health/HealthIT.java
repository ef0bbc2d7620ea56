package org.gpulease.system.health;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendJob;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** GPUs that fail, and what an admin does about them. */
class HealthIT {
    final TestNode node = new TestNode(4);

    @AfterEach
    void stopNode() {
        node.close();
    }

    void set(int index, String file, String text) {
        Scratch.write(node.gpus().file(index, file), text);
    }

    String gpulease(Object... arguments) {
        return node.admin(Stream.concat(Stream.of("gpulease"), Stream.of(arguments))
                        .toArray())
                .succeed();
    }

    @Test
    void oneHungOneLostAndOneBorrowed() {
        node.start().states();
        node.gpus().setFault(0, "hang");
        node.gpus().setFault(1, "15");
        Running borrower = node.user("cat").start();
        node.gpus().addProcess(2, borrower.pid());
        node.awaitStates("failed", "failed", "busy", "free");

        assertThat(node.column("reason"))
                .satisfiesExactly(
                        hung -> assertThat(hung).contains("has not answered"),
                        lost -> assertThat(lost).contains("lost", "gpulease resume 1"),
                        borrowed -> assertThat(borrowed).contains("pid " + borrower.pid() + " of " + Launch.USER),
                        free -> assertThat(free).isEmpty());
        assertThat(node.bash("gpu-free --no-wait").succeed()).isEqualTo(StandIn.uuid(3));
        assertThat(node.admin("gpulease", "resume", 1).run().err()).contains("not all are back", "lost");

        node.gpus().setFault(0, "");
        node.gpus().setFault(1, "");
        node.awaitStates("free", "failed", "busy", "free");
        gpulease("resume", StandIn.uuid(1));
        assertThat(node.bash("gpu-free -n 2").succeed()).isEqualTo("0,1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"NEW_DRIVER", "OLD_DRIVER"})
    void faultsQuarantineUntilResumedEvenAcrossAReboot(String form) {
        node.gpus().form(form);
        node.start().states();
        set(0, "xids", "79");
        set(1, "ecc", "2");
        set(2, form.equals("OLD_DRIVER") ? "xids" : "remap", form.equals("OLD_DRIVER") ? "48" : "1");
        set(3, "xids", "31");
        assertThat(node.bash("gpu-free --format uuid").succeed()).isNotEqualTo(StandIn.uuid(0));
        node.awaitStates("failed", "failed", "failed", "free");
        assertThat(node.daemon().err()).contains("GPU 3 reported Xid 31");

        Eventually.holds(
                () -> assertThat(node.dir().resolve("state/gpus").toFile().list())
                        .contains(StandIn.uuid(0), StandIn.uuid(1), StandIn.uuid(2)));
        node.daemon().kill();
        Scratch.delete(node.runDir());
        node.start();
        assertThat(node.column("reason").toString())
                .contains("Xid 79", "ECC errors: 2", form.equals("OLD_DRIVER") ? "Xid 48" : "remap");
        gpulease("resume", "--all");
        node.daemon().kill();
        assertThat(node.start().states()).containsOnly("free");
        set(1, "ecc", "3");
        node.awaitStates("free", "failed", "free", "free");
    }

    @ParameterizedTest
    @ValueSource(strings = {"NEW_DRIVER", "OLD_DRIVER"})
    void memoryInUseWithNoProcessListedMakesAGpuBusy(String form) {
        node.gpus().form(form).addGraphicsProcess(1, node.admin("cat").start().pid());
        set(0, "used-mib", "350");
        set(1, "used-mib", "350");
        assertThat(node.start().states()).containsExactly("busy", "free", "free", "free");
        assertThat(node.column("reason").get(0)).contains("MiB in use", "lists no process");
        Running waiter = node.bash("gpu-free -n 4").start().awaitErr("MiB in use");
        set(0, "used-mib", "0");
        assertThat(waiter.succeed()).isEqualTo("0,1,2,3");
    }

    @Test
    void whatAGpuShowsWhenIdleIsLearnedOrAcceptedByResume() {
        set(0, "used-mib", "256");
        set(2, "used-mib", "900");
        set(3, "used-mib", "900");
        assertThat(node.start().states()).containsExactly("free", "free", "busy", "busy");
        set(0, "used-mib", "400");
        set(1, "used-mib", "256");
        assertThat(node.states()).containsOnly("busy");
        assertThat(doctor(node)).containsPattern("WARN +daemon +GPU 2 .*900 MiB.*\n +fix: gpulease resume 2");

        set(0, "used-mib", "260");
        set(1, "used-mib", "0");
        gpulease("drain", 3);
        assertThat(node.admin("gpulease", "resume", "--all").run().err()).contains("900 MiB in use on GPU 2");
        assertThat(node.states()).containsExactly("free", "free", "free", "busy");
        node.daemon().kill();
        assertThat(node.start().states()).containsExactly("free", "free", "free", "busy");
        for (String step : List.of("1200 busy", "900 free", "0 free", "900 busy")) {
            node.gpus().setFigure(2, "used-mib", Long.parseLong(step.replaceAll(" .*", "")));
            assertThat(node.states().get(2)).as(step).isEqualTo(step.replaceAll(".* ", ""));
        }
    }

    static String doctor(TestNode node) {
        return node.user("gpuleased", "doctor", "--config", "/dev/null", "--run-dir", node.runDir())
                .env(node.gpus().environment())
                .run()
                .out();
    }

    @Test
    void doctorNamesTheDriverThatADaemonCannotStart() {
        node.gpus().setDriverFault("9");
        assertThat(doctor(node.start()))
                .containsPattern("FAIL +daemon +gpuleased says: .*driver is not loaded\n +fix: .*modprobe")
                .doesNotContain("does not answer");
    }

    @Test
    void anNvlinkXidFailsAGpuOnlyIfTheDriverAsksForAReset() {
        node.start().states();
        set(0, "recovery", "1");
        set(0, "xids", "145");
        set(1, "xids", "145");
        assertThat(node.bash("gpu-free --format uuid").succeed()).isEqualTo(StandIn.uuid(1));
        set(2, "recovery", "2");
        node.awaitStates("failed", "free", "failed", "free");
        assertThat(node.column("reason").get(0)).contains("asks for a reset", "gpulease resume 0");
    }

    @Test
    void gpusAreWithheldFromAnUpgradeOfTheLibraryUntilTheDriverStartsAgain() {
        Path libraries = node.dir().resolve("lib");
        Launch.of("cp", "-a", node.gpus().environment().get("LD_LIBRARY_PATH"), libraries)
                .succeed();
        Running holder =
                node.start(launch -> launch.env("LD_LIBRARY_PATH", libraries)).hold("");
        Launch.of("sh", "-c", "cp $0 new && mv new $0", "libnvidia-ml.so.1")
                .in(libraries)
                .succeed();
        node.awaitStates("leased", "drained", "drained", "drained");
        assertThat(node.bash("gpu-free -n 2").run().err()).contains("library has been replaced", "gpulease attach");

        holder.finish();
        gpulease("detach");
        assertThat(node.gpus().modes()).containsOnly("default");
        gpulease("attach");
        assertThat(node.bash("gpu-free -n 4").succeed()).isEqualTo("0,1,2,3");
    }

    @Test
    void aJobHearsAtItsEndThatAGpuFailedUnderIt() {
        var mom = new PretendMom(node);
        node.start();
        PretendJob job = mom.submit("1.head", "nodes=1:gpus=2", "n1").start();
        set(1, "xids", "48");
        assertThat(job.epilogue().err()).contains("a GPU failed during this job", "GPU 1", "Xid 48");
        assertThat(node.gpus().modes()).containsOnly("default");
    }

    @Test
    void aDrainLetsLeasesRunOnAndOutlastsARestart() {
        Running pool = node.start()
                .user("gpulease", "run", "--", "bash", "-c", "echo held; read -r; gpu-free; read -r; exit 0")
                .start();
        pool.awaitLines(1);
        gpulease("drain", "0,1", "--reason", "new \033[31mfans");
        assertThat(node.states()).containsExactly("leased", "drained", "free", "free");
        assertThat(node.column("reason").get(1)).isEqualTo("drained (new ?[31mfans)");
        assertThat(pool.type("").awaitLines(2)).containsExactly("held", "0");

        Running drain =
                node.admin("gpulease", "drain", "--all", "--wait").start().awaitErr("waiting for GPU 0");
        node.daemon().kill();
        node.start();
        assertThat(drain.isAlive()).isTrue();
        pool.finish();
        drain.succeed();
        assertThat(node.gpus().modes()).containsOnly("default");
        assertThat(node.bash("gpu-free").run())
                .extracting(Result::out, Result::status)
                .containsExactly("-1\n", 1);
        gpulease("resume", 2);
        assertThat(node.states()).containsExactly("drained", "drained", "free", "drained");
    }

    @Test
    void detachUnloadsTheDriverAndAttachFindsTheGpusAnew() {
        Running holder = node.start().hold("");
        Path maps = Path.of("/proc/" + node.daemon().pid() + "/maps");
        assertThat(node.admin("gpulease", "detach").run())
                .extracting(Result::status)
                .isEqualTo(75);
        assertThat(Scratch.read(maps)).contains("libnvidia-ml");
        holder.finish();

        gpulease("detach");
        assertThat(Scratch.read(maps)).doesNotContain("libnvidia-ml");
        assertThat(node.states()).containsOnly("drained");
        assertThat(node.bash("gpu-free").run().err()).contains("detached");

        node.gpus().setDriverFault("18");
        assertThat(node.admin("gpulease", "attach").run().err()).contains("mismatched");
        Path list = node.gpus().dir().resolve("gpus");
        Scratch.write(list, Scratch.read(list).lines().skip(2).collect(joining("\n")));
        node.gpus().setDriverFault("");
        Eventually.holds(() -> gpulease("attach"));
        assertThat(node.column("uuid")).containsExactly(StandIn.uuid(2), StandIn.uuid(3));
        assertThat(node.bash("X=$(gpu-free -n 2); cat gpus/gpu1/mode").succeed())
                .isEqualTo("exclusive_process");
    }

    @Test
    void onlyAnAdminMayDoThat() {
        assumeTrue(Launch.ROOT);
        node.start();
        for (String command : List.of("drain 0", "resume --all", "detach", "attach")) {
            assertThat(node.bash("gpulease " + command).run().status())
                    .as(command)
                    .isEqualTo(77);
        }
        assertThat(node.admin("gpulease", "drain", 9).run().err()).contains("no GPU '9'");
        assertThat(node.admin("gpulease", "drain").run().status()).isEqualTo(2);
        assertThat(node.states()).containsOnly("free");
    }

    @ParameterizedTest
    @CsvSource({
        "NEW_DRIVER, 33, 22, 11, 00, '0,3'",
        "OLD_DRIVER, 3, 22, 11, 0, '1,2'",
        "NEW_DRIVER, s, ssss, ss, ssss, '1,3'"
    })
    void shellsAndJobsGetTheBestLinkedPair(
            String form, String first, String second, String third, String fourth, String pair) {
        node.gpus().form(form);
        List<String> links = List.of(first, second, third, fourth);
        IntStream.range(0, 4).forEach(index -> set(index, "nvlinks", links.get(index)));
        var mom = new PretendMom(node);
        assertThat(node.start().bash("gpu-free -n 2").succeed()).isEqualTo(pair);
        assertThat(mom.submit("1.head", "nodes=1:gpus=2", "n1").start().visibleOn("n1"))
                .isEqualTo(pair);
    }

    @Test
    void tiesGoToTheCallersProcessors() {
        assumeTrue(Launch.of("taskset", "-c", "1", "true").run().status() == 0, "processor 1 is not ours");
        IntStream.range(0, 4).forEach(index -> set(index, "socket", Integer.toString(index / 2)));
        assertThat(node.start().bash("taskset -c 1 gpu-free -n 2").succeed()).isEqualTo("2,3");
    }

    @Test
    void migInstancesAreLeasedByUuid() {
        set(1, "mig", "1001");
        var mom = new PretendMom(node);
        node.start();
        assertThat(node.column("index")).containsExactly("0", "1", "2", "3", "1100", "1103");
        assertThat(node.states()).containsExactly("free", "drained", "free", "free", "free", "free");
        assertThat(node.hold("--model mig").out()).isEqualTo(StandIn.instanceUuid(1, 0) + "\n");
        assertThat(node.hold("--min-memory 10G -n 3").out()).startsWith(StandIn.uuid(0) + ",");
        PretendJob job = mom.submit("1.head", "nodes=1:gpus=1", "n1").start();
        assertThat(job.visibleOn("n1")).isEqualTo(StandIn.instanceUuid(1, 3));
        job.end();
        assertThat(node.gpus().modes().get(1)).isEqualTo("default");

        set(128 + 8 + 3, "processes", Long.toString(node.daemon().pid()));
        assertThat(node.states().get(5)).isEqualTo("busy");
        set(1, "xids", "95");
        node.awaitStates("leased", "failed", "leased", "leased", "failed", "failed");
    }

    @Test
    void neitherShellNorJobGetsAGpuWithAMigInstance() {
        IntStream.range(0, 3).forEach(index -> set(index, "mig", "11"));
        var mom = new PretendMom(node);
        node.start();
        assertThat(node.bash("gpu-free -n 2").run().err()).contains("only one MIG instance", "--model");
        PretendJob job = mom.submit("1.head", "nodes=1:gpus=2", "n1");
        assertThat(job.prologue().err()).contains("only one MIG instance");
    }

    @Test
    void anOrdinaryUsersDaemonAndDoctorFindNoFaultInAMigGpu() {
        assumeTrue(Launch.ROOT);
        set(1, "mig", "11");
        node.start(launch -> launch.as(Launch.USER));
        assertThat(node.states()).containsExactly("free", "drained", "free", "free", "free", "free");
        assertThat(doctor(node)).containsPattern("ok +driver").containsPattern("ok +daemon");
    }
}
