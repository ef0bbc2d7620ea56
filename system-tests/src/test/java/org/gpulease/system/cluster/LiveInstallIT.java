package org.gpulease.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.gpulease.system.cluster.BatchJob.PROBE;
import static org.gpulease.system.cluster.TorqueCluster.HEAD;
import static org.gpulease.system.cluster.TorqueCluster.NODES;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gpulease.system.harness.Crash;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Snapshot;
import org.gpulease.system.harness.Tree;
import org.gpulease.system.packaging.Built;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/**
 * docs/install.md on a real Torque and Maui that have jobs running and hooks of their own. The packages are real, and
 * go into an overlay of each host's files; systemctl is a stand-in.
 */
@EnabledIfEnvironmentVariable(named = "TORQUE_PREFIX", matches = ".+")
@EnabledIfEnvironmentVariable(named = "MAUI_PREFIX", matches = ".+")
class LiveInstallIT {
    private static final List<String> HOSTS = List.of("n1", "n10", HEAD);

    /** Reports, waits to be let go, and then tells what a task on each of its hosts sees. */
    private static final String LATE_TASKS = PROBE + """
            pbsdsh -u /bin/sh -c 'echo $(hostname)=${CUDA_VISIBLE_DEVICES-all} >>$HOME/$PBS_JOBID.tasks'
            sort "$HOME/$PBS_JOBID.tasks"
            """;

    private final Path spool = TorqueCluster.torqueHome();
    private final TorqueCluster cluster = new TorqueCluster(LiveInstallIT::overlay, this::startNode);

    private static void overlay(TorqueCluster cluster, String host) {
        Map<String, String> gpus =
                cluster.node(host.equals(HEAD) ? "n1" : host).gpus().environment();
        Path environment = Scratch.write(
                cluster.machines.dir.resolve(host + ".environment"),
                "MAUIHOMEDIR=%s/maui\nNVML_STAND_IN=%s\n".formatted(cluster.machines.dir, gpus.get("NVML_STAND_IN")));
        cluster.machines.shell(host, """
                mkdir -p /run/systemd/system /run/packages; cp /etc/hosts /etc/passwd /run
                for dir in usr etc var; do
                  mkdir /run/$dir.upper /run/$dir.work
                  mount -t overlay -o lowerdir=/$dir,upperdir=/run/$dir.upper,workdir=/run/$dir.work own /$dir
                done
                cp /run/hosts /run/passwd /etc
                cp %s /run/systemd/environment; cp %s %s /run/packages; install %s /usr/bin/systemctl
                [ $(hostname) = head ] || cp %s/libnvidia-ml.so.1 /usr/lib
                """.formatted(
                        environment,
                        Built.file("rpm"),
                        Built.file("deb"),
                        Tree.fixture("setup/systemctl"),
                        gpus.get("LD_LIBRARY_PATH")));
    }

    private void startNode(TorqueCluster starting, String name) {
        Path priv = starting.machines.spool(name).resolve("mom_priv");
        Path log = Scratch.permit(Scratch.write(starting.machines.home.resolve("site.log"), ""), "rw-rw-rw-");
        String note = "#!/bin/sh\necho %s >>" + log + "\n";
        Scratch.script(priv.resolve("prologue"), note.formatted("$1 prologue") + "[ $4 != forbidden ]\n");
        Scratch.script(priv.resolve("epilogue"), note.formatted("$1 epilogue"));
        Scratch.script(
                priv.resolve("starter"),
                note.formatted("$PBS_JOBID starter").replace("/sh", "/bash") + "exec -l \"$@\"\n");
        Scratch.write(
                priv.resolve("config"),
                "$pbsserver head\n$usecp *:/ /\n$job_starter %s/mom_priv/starter\nsize[fs=/tmp]\n".formatted(spool));
        starting.root(name, "pbs_mom").succeed();
    }

    /** As root, with neither Torque nor Java at hand. */
    private Launch on(String host, String script) {
        return cluster.machines
                .host(host)
                .launch("bash", "-ec", "set -a; . /run/systemd/environment; cd /run/packages\n" + script)
                .unset("JAVA_HOME");
    }

    /** One node takes the DEB, and the other hosts the RPM. */
    private void packages(String host, String withApt, String withRpm) {
        on(host, host.equals("n1") ? withApt : "rpm --dbpath /run/rpmdb " + withRpm)
                .start()
                .succeed();
    }

    private List<String> state() {
        List<String> state = new ArrayList<>();
        for (String host : HOSTS) {
            Snapshot.of(
                            cluster.machines.network.host(host),
                            spool,
                            "/etc/gpulease",
                            "/var/lib/gpulease",
                            "/usr/lib/gpulease",
                            cluster.machines.dir.resolve("maui/maui.cfg"))
                    .stream()
                    .filter(line -> !line.matches(
                            ".*\\Q" + spool + "\\E/(\\w+_logs|aux|spool|mom_priv/jobs|server_priv/(?!nodes)).*"))
                    // The usage history is the site's, and outlasts a removal.
                    .filter(line -> !line.matches(".*/var/lib/gpulease( d .*|/usage.*)"))
                    .forEach(line -> state.add(host + " " + line));
        }
        NODES.forEach(name -> state.add(cluster.root(name, "sh", "-c", "momctl -q rcpcmd; momctl -d 0 | grep Host:")
                .succeed()));
        state.add(cluster.head("sh", "-c", "qmgr -c 'print server' | grep -v next_job; showconfig | grep ADMIN1"));
        return state;
    }

    private List<String> siteHooksOf(BatchJob job) {
        return Scratch.read(cluster.machines.home.resolve("site.log"))
                .lines()
                .filter(line -> line.startsWith(job.id() + " "))
                .map(line -> line.substring(job.id().length() + 1))
                .distinct()
                .toList();
    }

    private static List<String> request(BatchJob job) {
        return Stream.of("Resource_List.nodes", "Resource_List.gres", "Resource_List.file", "comment", "Hold_Types")
                .map(job::attribute)
                .toList();
    }

    @AfterEach
    void close() {
        cluster.close();
    }

    @Test
    void installSetUpUpgradeAndRemoveWhileJobsRun() {
        cluster.qmgr("set node n1 gpus = 4", "set node n10 properties = \" \"");
        Path nodesFile = cluster.machines.spool(HEAD).resolve("server_priv/nodes");
        Scratch.write(nodesFile, "# rack 1\n" + Scratch.read(nodesFile));
        BatchJob withTorquesGpus = cluster.submit(LATE_TASKS, "-l", "nodes=n1:gpus=2");
        cluster.head("qrun", withTorquesGpus.id());
        cluster.startMaui();
        BatchJob old = cluster.submit(LATE_TASKS, "-l", "nodes=2");
        assertThat(withTorquesGpus.awaitReport().devices()).isEqualTo("1,0");
        old.awaitReport();
        List<String> before = state();

        rollOut();
        BatchJob gpuJob = cluster.submit(LATE_TASKS, "-l", "nodes=2:ppn=2:gpus=2");
        assertThat(gpuJob.awaitReport().gpuFile())
                .containsExactlyInAnyOrder("n1-gpu0", "n1-gpu1", "n10-gpu0", "n10-gpu1");
        assertThat(on("n1", "ls /run/gpulease/leases").succeed()).contains("2,3+job+" + gpuJob.id());
        old.letGo();
        assertThat(old.succeed()).contains("n10=all\n", "n1=all\n");
        BatchJob forbidden = cluster.submit(PROBE, "-N", "forbidden", "-l", "nodes=n10:gpus=1");
        forbidden.await("exit_status", "-2");
        assertThat(siteHooksOf(forbidden)).doesNotContain("starter");

        Running waiter = on("n1", "runuser -u alice -- bash -lc /usr/bin/gpu-free")
                .start()
                .awaitErr("wait");
        HOSTS.forEach(host -> packages(
                host, "apt-get install -y --reinstall ./gpulease_*.deb", "--reinstall --nodeps gpulease-*.rpm"));
        assertThat(on("n1", "gpulease status").succeed()).contains(gpuJob.id(), withTorquesGpus.id());
        assertThat(waiter.isAlive()).isTrue();
        gpuJob.letGo();
        assertThat(gpuJob.succeed()).contains("n10=0,1\n", "n1=0,1\n");
        assertThat(waiter.succeed()).isIn("2", "3");

        BatchJob outlasting = removeWithJobsWaiting();
        assertThat(state()).containsExactlyElementsOf(before);
        cluster.qmgr("set node n10 note = \"can still be changed\"");
        BatchJob afterwards = cluster.submit(LATE_TASKS, "-l", "nodes=2");
        List.of(afterwards, outlasting, withTorquesGpus).forEach(BatchJob::letGo);
        assertThat(afterwards.succeed()).contains("n10=all\n", "n1=all\n");
        assertThat(withTorquesGpus.succeed()).contains("n1=1,0\n");
        outlasting.succeed();
        for (BatchJob job : List.of(withTorquesGpus, old, gpuJob, outlasting, afterwards)) {
            assertThat(siteHooksOf(job)).as(job.id()).containsExactly("prologue", "starter", "epilogue");
        }
    }

    /** The record is written before each change, so these steps lie between all of them. */
    @Test
    void theHeadsSetupCanBeKilledAtEachStep() {
        cluster.qmgr("set node n1 gpus = 4");
        cluster.startMaui();
        for (String host : List.of("n1", HEAD)) {
            packages(host, "apt-get install -y ./gpulease_*.deb", "-U --nodeps gpulease-*.rpm");
        }
        on("n1", "gpuleased setup").succeed();
        cluster.awaitStatus("n1", "gpulease:up");
        List<String> before = state();

        int step = 1;
        for (; headsSetupKilledAt(step); step++) {
            assertThat(cluster.submit("echo ran", "-l", "nodes=1").succeed()).contains("ran\n");
            if (step % 3 == 0) {
                on(HEAD, "gpuleased setup").succeed();
                assertThat(cluster.submit("echo saw $CUDA_VISIBLE_DEVICES", "-l", "nodes=1:gpus=1")
                                .succeed())
                        .contains("saw 0\n");
            }
            on(HEAD, "gpuleased setup --undo").succeed();
            assertThat(state()).as("undone after step %d", step).containsExactlyElementsOf(before);
        }
        assertThat(step).as("steps").isGreaterThan(6);
    }

    private boolean headsSetupKilledAt(int step) {
        Path crashAt = Scratch.write(cluster.machines.dir.resolve("crash-at"), step + " setup.properties");
        Result result = on(HEAD, "gpuleased setup")
                .env("LD_PRELOAD", Crash.library())
                .env("CRASH_AT", crashAt)
                .run();
        Scratch.delete(crashAt);
        assertThat(result.status()).as("%s", result).isIn(0, 137);
        return result.status() != 0;
    }

    /** One node and the head first, then the other node and the head again. */
    private void rollOut() {
        for (String host : List.of("n1", HEAD, "n10")) {
            packages(host, "apt-get install -y ./gpulease_*.deb", "-U --nodeps gpulease-*.rpm");
            on(host, "gpuleased setup --dry-run; gpuleased setup").succeed();
            assertThat(on(host, "gpuleased setup").succeed()).contains("Nothing needs to change.");
            if (host.equals(HEAD)) {
                BatchJob trial = cluster.submit("echo saw $CUDA_VISIBLE_DEVICES", "-l", "nodes=1:gpus=1");
                assertThat(trial.succeed()).contains("saw 0\n");
            }
        }
        cluster.awaitStatus("n10", "gpulease:up");
        assertThat(on(HEAD, "gpuleased setup").succeed()).contains("set node n10 gpus = 4");
        takeOutAndPutBack("n10");
        HOSTS.forEach(host -> on(host, "gpuleased doctor --cluster").succeed());
    }

    private void takeOutAndPutBack(String node) {
        cluster.head("pbsnodes", "-o", node);
        on(node, "gpuleased setup --undo").succeed();
        Eventually.holds(() -> assertThat(cluster.head("pbsnodes", node)).doesNotContain("gpulease:"));
        on(HEAD, "gpuleased setup").succeed();
        cluster.head("pbsnodes", "-c", node);
        assertThat(cluster.head("pbsnodes", node)).doesNotContain("gpulease", "offline");

        on(node, "gpuleased setup").succeed();
        cluster.awaitStatus(node, "gpulease:up");
        assertThat(on(HEAD, "gpuleased setup").succeed()).contains("properties += gpulease");
    }

    /** Gives a GPU job that is still running. */
    private BatchJob removeWithJobsWaiting() {
        BatchJob running = cluster.submit(PROBE, "-l", "nodes=n10:gpus=4");
        running.awaitReport();
        BatchJob waiting = cluster.submit(PROBE, "-l", "nodes=2:gpus=3,gres=matlab:1,file=1gb");
        BatchJob byGres = cluster.submit("true", "-l", "nodes=2,gres=gpu:3");
        BatchJob held = cluster.submit(PROBE, "-l", "nodes=1:v100,gres=gpu:9", "-h");
        List.of(waiting, byGres).forEach(job -> job.await("Resource_List.nodes", "gpulease"));
        held.await("Hold_Types", "o");

        for (String host : List.of(HEAD, "n1", "n10")) {
            packages(host, "apt-get purge -y gpulease", "-e gpulease");
        }
        assertThat(request(waiting)).containsExactly("2:gpus=3", "matlab:1", "1gb", "", "n");
        assertThat(request(held)).containsExactly("1:v100", "gpu:9", "", "", "u");
        assertThat(request(byGres)).startsWith("2", "gpu:3", "");
        assertThat(cluster.node("n10").gpus().modes()).containsOnly("default");
        // Stock Maui pays gres= no heed, so this one runs once it is no longer taken to need disk.
        cluster.qmgr("set server scheduling = true");
        byGres.succeed();
        return running;
    }
}
