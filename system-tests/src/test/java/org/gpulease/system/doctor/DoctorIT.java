package org.gpulease.system.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.doctor.Patient.found;
import static org.gpulease.system.doctor.Patient.topics;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Host;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.Tree;
import org.junit.jupiter.api.Test;

/** The built program on sound and broken hosts. To save time, each run has many things broken. */
class DoctorIT {
    private static void awaitPort(Patient patient) {
        Eventually.holds(() -> assertThat(patient.node.daemon().err()).contains("listening for other nodes"));
    }

    private static void assertNames(List<String> findings, String... patterns) {
        assertThat(findings).hasSameSizeAs(patterns);
        for (int at = 0; at < patterns.length; at++) {
            assertThat(findings.get(at)).containsPattern("^" + patterns[at]);
        }
    }

    @Test
    void passesASoundClusterUntouchedAndNamesEachBrokenPeer() {
        try (var network = new Network("n1", "n2", "n3");
                var n1 = new Patient(network.host("n1"), "n1", "n2");
                var n2 = new Patient(network.host("n2"))) {
            network.startMunge("n1");
            Running munged = network.startMunge("n2");
            n1.node.start();
            n2.node.start();
            awaitPort(n1);
            awaitPort(n2);
            n1.node.awaitClean();
            // Asking the daemon goes through a FIFO, whose time then changes.
            Launch files = Launch.of(
                    "find",
                    n1.momPriv,
                    n1.node.gpus().dir(),
                    n1.node.runDir(),
                    "!",
                    "-type",
                    "p",
                    "-printf",
                    "%p %C@\n");
            String before = files.succeed();

            Result sound = n1.doctor("--cluster").run();
            assertThat(topics("ok", sound))
                    .as(sound.out())
                    .containsExactly(
                            "host",
                            "driver",
                            "daemon",
                            "modes",
                            "fence",
                            "torque",
                            "hooks",
                            "starter",
                            "capacity",
                            "operators",
                            "munge",
                            "port",
                            "cluster",
                            "selinux",
                            "path");
            assertThat(sound.out()).contains("are right on n1, n2", "0 warned, 0 failed");
            assertThat(sound.status()).isZero();
            assertThat(files.succeed()).isEqualTo(before);
            assertThat(Scratch.read(n1.node.dir().resolve("calls"))).isEqualTo("qmgr -c print server\npbsnodes -x\n");

            munged.close();
            n1.answer("pbsnodes", Scratch.read(n1.bin.resolve("pbsnodes.out")).replace("<name>n1", "<name>n3"));
            Path socket = n2.node.dir().resolve("munge.socket");
            try (Running otherKey = Network.startMunged(network.host("n2"), socket, "another key ".repeat(4))) {
                n2.node.daemon().close();
                n2.node.flags("--munge-socket", socket).start();
                awaitPort(n2);
                Result broken = n1.doctor("--cluster").run();
                assertNames(
                        found("FAIL", broken),
                        "torque pbsnodes lists no node named n1 . fix: set node-name",
                        "cluster cannot reach gpuleased on n3 .*fix: on n3: .*--add-port=15012/tcp",
                        "cluster n2 refused .*fix: scp -p /etc/munge/munge.key n2:");
                assertThat(broken.status()).isOne();
                assertThat(otherKey.isAlive()).isTrue();
            }
        }
    }

    @Test
    void namesAllThatIsWrongOnANodeWithNoDaemon() {
        try (var network = new Network("n1");
                var n1 = new Patient(network.host("n1"), "n1", "n2")) {
            n1.mom.ifPresent(Running::close);
            n1.node.gpus().setDriverFault("18");
            Scratch.write(n1.momPriv.resolve("config"), "$job_starter_run_privileged true\r\n$prologalarm\t30\r\n");
            Launch.of(
                            "sh",
                            "-c",
                            "rm prologue epilogue && install -m 775 $0 . && touch prologue.bak",
                            PretendMom.hook("epilogue"))
                    .in(n1.momPriv)
                    .succeed();
            n1.answer("qmgr", "set server operators = root@n10\n");
            Path old = Scratch.script(n1.node.dir().resolve("old/gpu-free"), "#!/bin/sh\necho 0\n");

            Result result = n1.doctor("--munge-socket", n1.node.dir().resolve("none"))
                    .env("PATH", old.getParent() + ":" + Tree.HOME.resolve("bin") + ":/usr/bin:/bin:/usr/sbin")
                    .run();
            assertNames(
                    found("FAIL", result),
                    "driver .*mismatched.*fix: reboot",
                    "daemon gpuleased is not running.*fix: systemctl enable --now gpuleased",
                    "torque pbs_mom is not running",
                    "hooks .*/prologue is missing . fix: gpuleased setup",
                    "hooks pbs_mom refuses .*/epilogue .*775.*fix: chown root",
                    "starter .* has no .job_starter",
                    "starter .job_starter_run_privileged is on.*fix: sed",
                    "starter .prologalarm 30 .*fix: sed",
                    "capacity no line .*fix: gpuleased setup",
                    "operators root@n1 is no operator.*fix: .*operators \\+= root@n1",
                    "munge MUNGE says.*fix: systemctl enable --now munge",
                    "path " + old + " is not .*fix: mv");
            assertNames(found("WARN", result), "hooks qsub -T bak");
            assertThat(result.status()).isOne();
            assertThat(n1.node.runDir()).doesNotExist();
        }
    }

    @Test
    void namesADaemonThatLacksItsRightsItsPortAndAGpu() {
        try (var network = new Network("n1").withMunge();
                var n1 = new Patient(network.host("n1"), "n1", "n2")) {
            n1.node.gpus().setFault(1, "15");
            n1.node.gpus().setMode(2, "prohibited");
            n1.answer("pbsnodes", Scratch.read(n1.bin.resolve("pbsnodes.out")).replace("4500000", "500000"));
            List<String> entry = new ArrayList<>(network.host("n1").entry());
            entry.addAll(List.of("setpriv", "--bounding-set=-sys_admin"));
            n1.node.flags("--peer-port", 15_013).start(launch -> launch.through(entry));
            n1.node.awaitStates("free", "failed", "drained", "free");

            Result result = n1.doctor().run();
            assertNames(
                    found("FAIL", result),
                    "driver .*GPU 1 .*lost",
                    "daemon gpuleased says: .*GPU 1 .*lost",
                    "modes gpuleased runs as root without CAP_SYS_ADMIN",
                    "capacity Maui is told that this node has no GPU",
                    "port cannot reach gpuleased on n1 .*fix: ss -tlnp");
            assertNames(found("WARN", result), "driver GPU 2 .*fix: nvidia-smi -i " + StandIn.uuid(2) + " -c DEFAULT");
        }
    }

    @Test
    void outlastsAHungDriverDaemonServerAndMunged() {
        try (var network = new Network("n1");
                var n1 = new Patient(network.host("n1"), "n1", "n2")) {
            Running munged = network.startMunge("n1");
            n1.node.start();
            Launch.of("sh", "-c", "kill -STOP $0 $1", n1.node.daemon().pid(), munged.pid())
                    .succeed();
            n1.node.gpus().setFault(0, "hang");
            // It ignores the signal that ends other slow commands, and lasts as long as doctor.
            Scratch.script(n1.bin.resolve("qmgr"), "#!/bin/sh\ntrap '' TERM\nexec tail -f --pid $PPID /dev/null\n");

            Result result = n1.doctor("--timeout", 8).run();
            assertThat(found("FAIL", result))
                    .map(line -> line.replaceAll(" \\|.*", ""))
                    .contains(
                            "driver the NVIDIA driver does not answer",
                            "daemon gpuleased does not answer",
                            "torque pbs_server does not answer")
                    .anyMatch(line -> line.startsWith("munge "));
            assertThat(result.status()).isOne();
        }
    }

    /** In a pid namespace of its own, where a copy of sleep is pbs_server. */
    private static Result onHead(Patient head, String before) {
        String script =
                "cp /bin/sleep pbs_server; ./pbs_server 600 & until grep -q pbs_server /proc/$!/comm; do sleep 0.1; done; "
                        + before + "\"$@\"";
        return head.doctorThrough(
                        List.of("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", script, "sh"))
                .unset("LD_LIBRARY_PATH")
                .env("MAUIHOMEDIR", head.node.dir())
                .run();
    }

    @Test
    void checksTheGateAndMauiOnTheHead() {
        try (var network = new Network("head");
                var head = new Patient(network.host("head"), "n1")) {
            Scratch.delete(head.momPriv);
            Path mauiCfg = Scratch.write(head.node.dir().resolve("maui.cfg"), "JOBNODEMATCHPOLICY EXACTNODE\n");
            head.answer("showconfig", "ADMIN1   root\n");
            head.answer("qstat", "");
            head.answer("qselect", "");
            Result sound = onHead(
                    head,
                    "gpulease-gate --config /dev/null --torque-bin bin --maui-bin bin 2>gate.log &"
                            + " until grep -qs watching gate.log; do sleep 0.1; done; ");
            assertThat(topics("ok", sound))
                    .as(sound.out())
                    .containsSubsequence("torque", "operators", "gate", "gate", "maui", "maui", "queues", "nodes")
                    .doesNotContain("hooks", "munge");

            Scratch.write(mauiCfg, "NODEAVAILABILITYPOLICY DEDICATED\n");
            head.answer("qmgr", "set queue batch resources_max.file = 1tb\n");
            head.answer(
                    "pbsnodes", Scratch.read(head.bin.resolve("pbsnodes.out")).replace("size=", "other="));
            Result broken = onHead(head, "rm gate.log; ");
            assertThat(broken.status()).isOne();
            assertNames(
                    found("FAIL", broken).stream()
                            .filter(line -> !line.matches("(driver|daemon) .*"))
                            .toList(),
                    "operators root@n1 is no operator",
                    "gate the gate is not running.*fix: systemctl enable --now gpulease-gate",
                    "gate gpulease@head is no operator",
                    "maui gpulease is no admin.*fix: changeparam ADMIN1 root gpulease",
                    "maui NODEAVAILABILITYPOLICY DEDICATED .*maui.cfg:1.*COMBINED:DISK",
                    "nodes n1 reports no GPUs");
            assertNames(
                    found("WARN", broken),
                    "maui no JOBNODEMATCHPOLICY",
                    "queues resources_max.file = 1tb",
                    "queues scheduling is off");

            Scratch.write(head.momPriv.resolveSibling("server_priv/serverdb"), "");
            assertThat(found("FAIL", head.doctor().run()))
                    .contains("host this is the head, but pbs_server is not running | fix: systemctl start pbs_server");
        }
    }

    @Test
    void asksLittleOfANodeWithoutGpusOrHooks() {
        try (var network = new Network("n1");
                var n1 = new Patient(network.host("n1"), "n1", "n2")) {
            Scratch.delete(n1.momPriv.resolve("prologue"));
            Scratch.write(n1.node.gpus().dir().resolve("gpus"), "");
            Result result = n1.doctor().run();
            assertThat(topics("ok", result)).containsExactly("host", "driver", "torque", "selinux", "path");
            assertThat(result.status()).isZero();
        }
    }

    @Test
    void anOrdinaryUserChecksWhatItCan() {
        try (var patient = new Patient(Host.LOCAL)) {
            Scratch.delete(patient.momPriv);
            patient.node.flags("--simulate", "4xV100").start();
            Result result =
                    patient.doctor("--simulate", "4xV100").as(Launch.USER).run();
            assertThat(topics("ok", result)).containsExactly("daemon", "path");
            assertNames(
                    found("WARN", result),
                    "host only root .*fix: sudo gpuleased doctor",
                    "driver the GPUs are simulated");
            assertThat(result.status()).isZero();

            Result refused = patient.doctor("--cluster").as(Launch.USER).run();
            assertThat(refused.err()).contains("sudo gpuleased doctor --cluster");
            assertThat(refused.status()).isEqualTo(77);
        }
    }
}
