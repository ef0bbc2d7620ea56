package org.gpulease.system.gate;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The built gate, against scripted stand-ins for Torque's and Maui's commands. */
class GateIT {
    private final Path dir = Scratch.create();
    private final List<Running> gates = new ArrayList<>();

    @BeforeEach
    void install() {
        for (String program : "qstat qselect qalter qhold qrls qmgr pbsnodes diagnose releasehold".split(" ", -1)) {
            Scratch.script(dir.resolve(program), Scratch.read(Tree.fixture("gate/stand-in")));
        }
        Scratch.write(dir.resolve("scheduling"), "True");
        Scratch.write(dir.resolve("operators"), System.getProperty("user.name") + "@head");
        Launch.of("mkdir", dir.resolve("jobs"), dir.resolve("maui")).succeed();
        report(4);
    }

    @AfterEach
    void stop() {
        gates.forEach(Running::close);
        Scratch.delete(dir);
        gates.forEach(gate -> assertThat(gate.err()).doesNotContain("\tat "));
    }

    private void report(int free) {
        Scratch.write(dir.resolve("nodes.next"), """
            <Data><Node><name>n1</name><state>free</state><np>8</np><properties>gpulease</properties>\
            <status>gres=gpulease:up,size=%d500000mb:4500000mb</status><gpus>4</gpus></Node></Data>
            """.formatted(free));
        Launch.of("mv", "nodes.next", "nodes").in(dir).succeed();
    }

    private Running start(String config) {
        Path file = Scratch.write(
                dir.resolve("gpulease.conf"), "torque-bin = " + dir + "\r\nMaui-Bin = " + dir + "\r\n" + config);
        Running gate = Launch.of(Tree.bin("gpulease-gate"), "--config", file).start();
        gates.add(gate);
        return gate.awaitErr("watching the queue");
    }

    /** The attributes are like "queue=gpu" and "l/nodes=1". */
    private void submit(String id, String mauiHolds, String... attributes) {
        Stream.concat(Stream.of("job_state=Q", "queue=batch", "Hold_Types=n"), Stream.of(attributes))
                .map(attribute -> attribute.split("=", 2))
                .forEach(pair -> Scratch.write(dir.resolve("next").resolve(pair[0]), pair[1]));
        if (!mauiHolds.isEmpty()) {
            Scratch.write(dir.resolve("maui").resolve(id), mauiHolds);
        }
        Launch.of("mv", "next", "jobs/" + id + ".head").in(dir).succeed();
    }

    private String attribute(String id, String name) {
        return Scratch.read(dir.resolve("jobs/" + id + ".head/" + name)).strip();
    }

    private List<String> calls(String program) {
        return Scratch.read(dir.resolve("calls"))
                .lines()
                .filter(line -> line.startsWith(program))
                .toList();
    }

    private void awaitRelease(String id) {
        Eventually.holds(() -> assertThat(dir.resolve("maui").resolve(id)).doesNotExist());
    }

    private void awaitRounds(int count) {
        int before = calls("qstat -B").size();
        Eventually.holds(() -> assertThat(calls("qstat -B")).hasSizeGreaterThan(before + count));
    }

    @Test
    void rewritesGpuJobsAndLiftsOnlyTheirDeferrals() {
        String hostile = "$(touch pwned)`</Job>\n<Job><Job_Id>1.head</Job_Id><Resource_List><nodes>1:gpus=1</nodes>";
        submit("1", "Defer", "l/nodes=1:ppn=2", "Job_Name=" + hostile);
        submit("2", "System Defer", "l/nodes=1:gpus=1");
        submit("3", "Batch", "l/nodes=1:gpus=1");
        submit("41", "Defer", "l/nodes=1");
        Running gate = start("implied-gpus = queue:gpu=2");
        submit("4[1]", "Defer", "l/nodes=1:ppn=4:gpus=1:shared", "l/file=1gb", "Job_Name=" + hostile);
        submit("5", "Batch Defer", "l/nodes=1", "queue=gpu");

        awaitRelease("4[1]");
        awaitRelease("5");
        Eventually.holds(() -> assertThat(calls("qmgr")).contains("qmgr -c set server scheduling=true"));
        assertThat(attribute("4[1]", "l/nodes")).isEqualTo("1:ppn=4:gpulease");
        assertThat(attribute("4[1]", "l/gres")).isEqualTo("gpulease;nodes=1:ppn=4:gpus=1:shared;file=1gb");
        assertThat(attribute("4[1]", "l/file")).isEqualTo("4295217296mb");
        assertThat(attribute("4[1]", "comment")).contains("asked for nodes=1:ppn=4:gpus=1:shared");
        assertThat(attribute("5", "l/file")).isEqualTo("4296967296mb");
        assertThat(dir.resolve("maui").toFile().list()).containsExactlyInAnyOrder("1", "2", "3", "41");
        assertThat(calls("qalter")).noneMatch(call -> call.endsWith(" 1.head"));

        gate.kill();
        List<String> alterations = calls("qalter");
        Scratch.write(dir.resolve("maui/5"), "Defer");
        start("implied-gpus = queue:gpu=2");
        awaitRelease("5");
        assertThat(calls("qalter")).isEqualTo(alterations);
    }

    @Test
    void holdsWhatCanNeverRunUntilItsOwnerMendsIt() {
        submit("1", "Defer", "l/nodes=1:gpus=5");
        start("");
        Eventually.holds(() -> assertThat(attribute("1", "Hold_Types")).isEqualTo("o"));
        assertThat(attribute("1", "comment")).contains("the largest has 4 GPUs", "ask for less");

        Launch.of(dir.resolve("qalter"), "-l", "nodes=1:gpus=4", "1.head").succeed();
        awaitRelease("1");
        Eventually.holds(() -> assertThat(attribute("1", "comment")).contains("asked for nodes=1:gpus=4"));
        assertThat(attribute("1", "Hold_Types")).isEqualTo("n");
    }

    @Test
    void outlivesTheServerAndMauiAndNeverTurnsSchedulingOn() {
        Scratch.write(dir.resolve("scheduling"), "False");
        Scratch.write(dir.resolve("server-down"), "");
        Scratch.write(dir.resolve("maui-down"), "");
        submit("1", "Defer", "l/nodes=1:gpus=1");
        Running gate = start("").awaitErr("check that pbs_server");
        awaitRounds(2);
        Scratch.delete(dir.resolve("server-down"));
        gate.awaitErr("check that Maui runs");
        assertThat(attribute("1", "l/nodes")).isEqualTo("1:ppn=1:gpulease");

        Scratch.delete(dir.resolve("maui-down"));
        awaitRelease("1");
        awaitRounds(2);
        assertThat(gate.err())
                .containsOnlyOnce("check that pbs_server")
                .contains("Maui answers again", "scheduling is off");
        assertThat(calls("qmgr")).isEmpty();
    }

    @Test
    void saysSoIfItsUserIsNoOperator() {
        Scratch.write(dir.resolve("operators"), "x" + Launch.USER + "@head");
        Launch.of("chmod", "-R", "a+rwX", dir).succeed();
        Running gate = Launch.of(Tree.bin("gpulease-gate"), "--config", "/dev/null", "--torque-bin", dir)
                .as(Launch.USER)
                .start();
        gates.add(gate.awaitErr("no Torque operator"));
        Scratch.write(dir.resolve("operators"), "root@n1," + Launch.USER + "@head");
        gate.awaitErr("settings are in order again");
    }

    @Test
    void aBadSettingIsAUsageError() {
        Path file = Scratch.write(dir.resolve("gpulease.conf"), "maui-bim = /opt\n");
        Result result = Launch.of(Tree.bin("gpulease-gate"), "--config", file).run();
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("line 1", "did you mean 'maui-bin'");
        assertThat(Launch.of(Tree.bin("gpulease-gate"), "--help").succeed()).contains("Example:");
    }
}
