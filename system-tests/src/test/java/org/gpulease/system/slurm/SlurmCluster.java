package org.gpulease.system.slurm;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.gpulease.system.cluster.Machines;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.FencedCluster.Cgroups;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Sshd;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;

/**
 * A real Slurm on three hosts, configured from {@code gpuleased generate} and connected by {@code gpuleased setup}.
 * No GPU's minor is its index. n1, which is also the controller, has two V100. n2 has three, and constrains devices
 * where the machine has cgroup v1. n3 has two models, so Slurm's order there is 0, 2, 1. Where the machine has cgroup v2,
 * n3's daemon fences by that.
 */
final class SlurmCluster implements AutoCloseable {
    private static final Path DEVICES = Path.of("/sys/fs/cgroup/devices");
    static final boolean CAN_CONSTRAIN = Files.isWritable(DEVICES.resolve("devices.deny"));

    private static final String SLURM_CONF = """
            ClusterName=test
            SlurmctldHost=n1
            SlurmUser=root
            StateSaveLocation=/run/state
            SlurmdSpoolDir=/run/spool
            SlurmctldPidFile=/run/slurmctld.pid
            SlurmdPidFile=/run/slurmd.pid
            ProctrackType=proctrack/linuxproc
            MpiDefault=none
            MailProg=/bin/true
            SelectType=select/cons_tres
            SelectTypeParameters=CR_Core
            SlurmdParameters=config_overrides
            SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
            DebugFlags=NO_CONF_HASH
            ReturnToService=2
            KillWait=1
            prolog = /etc/slurm/prolog.d/*   # the site's\r
            TaskProlog=/etc/slurm/task-prolog
            Include epilog.conf
            NodeName=DEFAULT Sockets=1 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=100
            """;

    private final Machines machines;
    private final Path cgroup =
            DEVICES.resolve("gpulease-test-" + ProcessHandle.current().pid());
    private final Map<TestNode, String> siteConfs = new ConcurrentHashMap<>();
    final TestNode n1;
    final TestNode n2;
    final TestNode n3;
    final List<TestNode> nodes;
    final Path siteLog;

    SlurmCluster() {
        assumeTrue(
                Launch.of("sh", "-c", "command -v slurmd && command -v slurmctld")
                                .run()
                                .status()
                        == 0,
                "Slurm is not installed");
        machines = new Machines(List.of("n1", "n2", "n3"));
        n1 = node("n1", card("Tesla V100-SXM2-16GB", 1), card("Tesla V100-SXM2-16GB", 0));
        n2 = node(
                "n2",
                card("Tesla V100-SXM2-16GB", 2),
                card("Tesla V100-SXM2-16GB", 0),
                card("Tesla V100-SXM2-16GB", 1));
        n3 = node("n3", card("GeForce GTX 1080", 2), card("GeForce GTX 1080 Ti", 0), card("GeForce GTX 1080", 1));
        nodes = List.of(n1, n2, n3);
        siteLog = Scratch.permit(Scratch.write(machines.dir.resolve("site.log"), ""), "rw-rw-rw-");
        Launch.of("install", Tree.fixture("slurm/sees"), machines.dir).succeed();
    }

    private static StandIn.Card card(String name, int minor) {
        return new StandIn.Card(name, minor, 16_384, "7.0");
    }

    private TestNode node(String name, StandIn.Card... cards) {
        return new TestNode(machines.host(name), List.of(cards));
    }

    void start() {
        nodes.parallelStream().forEach(this::prepare);
        String generated = nodes.stream()
                .flatMap(
                        node -> Scratch.read(confDir(node).resolve("gres.conf")).lines())
                .filter(line -> line.matches("# (GresTypes|NodeName)=.*"))
                .map(line -> line.substring(2) + "\n")
                .distinct()
                .collect(joining());
        nodes.parallelStream().forEach(node -> {
            configure(node, generated);
            tool(node, "setup", "--slurm-conf", "/etc/slurm/slurm.conf").succeed();
            node.flags("--slurm-conf", "/etc/slurm/slurm.conf");
        });
        n1.admin("slurmctld", "-D", "-c").start();
        nodes.parallelStream().forEach(node -> {
            node.admin("slurmd", "-D").start();
            node.start();
        });
        awaitIdle();
    }

    private void prepare(TestNode node) {
        machines.addGpuFiles(node.host().name(), node == n1 ? 2 : 3);
        node.admin("sh", "-ec", """
                mkdir -p slurm /run/state /run/spool /run/cgroup
                mount --bind slurm /etc/slurm
                ln -s "$PWD/gpus" /run/stand-in
                ln -s $0 /run/cuda-app
                """, StandIn.cudaApp()).succeed();
        if (node == n3 && Cgroups.V2.own().isPresent()) {
            node.admin("umount", DEVICES).run();
        }
        Scratch.write(config(node), "run-dir = %s\nstate-dir = %s/state\n".formatted(node.runDir(), node.dir()));
        Scratch.write(
                confDir(node).resolve("gres.conf"),
                tool(node, "generate", "slurm-gres").succeed() + "\n");
    }

    private void configure(TestNode node, String generated) {
        Path dir = confDir(node);
        boolean constrains = node == n2 && CAN_CONSTRAIN;
        siteConfs.put(
                node,
                SLURM_CONF + generated
                        + "PartitionName=all Nodes=ALL Default=YES State=UP\n"
                        + (constrains ? "TaskPlugin=task/cgroup" : ""));
        Scratch.write(dir.resolve("slurm.conf"), siteConf(node));
        Scratch.write(dir.resolve("epilog.conf"), "Epilog=/etc/slurm/epilog\n");
        Scratch.write(
                dir.resolve("cgroup.conf"),
                "CgroupPlugin=cgroup/v1\nCgroupMountpoint=/run/cgroup\nConstrainDevices=yes\n");
        for (String hook : List.of("prolog.d/first", "prolog.d/second", "epilog", "task-prolog")) {
            Scratch.script(
                    dir.resolve(hook),
                    "#!/bin/sh\necho $SLURM_JOB_ID " + hook + " >>" + siteLog + "\necho export SITE=ours\n");
        }
        if (constrains) {
            // Slurm sees a cgroup of this test's own as the root.
            node.admin("sh", "-ec", "mkdir $0 /run/cgroup/devices; mount --bind $0 /run/cgroup/devices", cgroup)
                    .succeed();
        }
    }

    /** On n2 and n3, which keep their users. */
    void startSshd() {
        Sshd.start(List.of(n2, n3), machines.dir.resolve("passwd"));
    }

    /** Its slurm.conf before set-up. */
    String siteConf(TestNode node) {
        return siteConfs.getOrDefault(node, "");
    }

    Path confDir(TestNode node) {
        return node.dir().resolve("slurm");
    }

    private static Path config(TestNode node) {
        return node.dir().resolve("etc/gpulease.conf");
    }

    /** A subcommand of gpuleased. */
    Launch tool(TestNode node, String... words) {
        return node.admin(Stream.of(Stream.of("gpuleased"), Stream.of(words), Stream.of("--config", config(node)))
                        .flatMap(part -> part)
                        .toArray())
                .env(node.gpus().environment());
    }

    Path home() {
        return machines.home;
    }

    /** A script of the user's on n1, who knows nothing of gpulease's run dir. */
    Launch user(String script) {
        return n1.user("bash", "-c", script)
                .as(Machines.USER)
                .in(home())
                .env("HOME", home())
                .env("SEES", machines.dir.resolve("sees"))
                .unset("GPULEASE_RUN_DIR")
                .unset("CUDA_DEVICE_ORDER");
    }

    /** Runs a script as a batch job, which must succeed, and gives its output. */
    List<String> run(String options, String script) {
        return finish(submit(options, script));
    }

    /** Gives the id of a job that runs the script, prints "ready", and goes on until it is told to {@link #finish}. */
    String submit(String options, String script) {
        return user("sbatch --parsable " + options + " --wrap \"$SCRIPT\"")
                .env(
                        "SCRIPT",
                        "exec 2>&1\n" + script + "\necho ready\nuntil [ -e finish-$SLURM_JOB_ID ]; do sleep 0.1; done")
                .succeed();
    }

    /** What the job's script printed. */
    List<String> awaitReady(String job) {
        Eventually.holds(() -> assertThat(output(job)).as("job %s", job).endsWith("ready\n"));
        return output(job).lines().takeWhile(line -> !line.equals("ready")).toList();
    }

    String output(String job) {
        return Scratch.read(home().resolve("slurm-" + job + ".out"));
    }

    List<String> finish(String job) {
        List<String> lines = awaitReady(job);
        Scratch.write(home().resolve("finish-" + job), "");
        awaitJob(job, "JobState=COMPLETED");
        return lines;
    }

    void awaitJob(String job, String... texts) {
        await(() -> assertThat(slurm("scontrol", "show", "job", job))
                .as(output(job))
                .contains(texts));
    }

    /** Its state and the reason for it, as in "idle none". */
    String state(TestNode node) {
        return slurm("sinfo", "-h", "-n", node.host().name(), "-o", "%T %E");
    }

    void awaitState(TestNode node, String pattern) {
        await(() -> assertThat(state(node)).matches(pattern));
    }

    String slurm(Object... command) {
        return n1.admin(command).succeed();
    }

    /** Cancels all jobs, after which nothing may be left. */
    void reset() {
        slurm("scancel", "--partition=all");
        awaitIdle();
        nodes.forEach(TestNode::awaitClean);
        Eventually.holds(() -> assertThat(machines.cgroupsNamed("gpulease-*")).isEmpty());
    }

    private void awaitIdle() {
        await(() -> assertThat(n1.admin("sh", "-c", "squeue -h; sinfo -h -o '%D %T'")
                        .run()
                        .out())
                .isEqualTo("3 idle\n"));
    }

    /** Slurm's commands are too costly to run without a pause. */
    private static void await(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(150))
                .atMost(Duration.ofSeconds(90))
                .untilAsserted(assertion);
    }

    @Override
    public void close() {
        try (machines;
                n1;
                n2;
                n3) {
            n1.admin("timeout", "5", "scancel", "--partition=all").run();
        } finally {
            Eventually.holds(() -> {
                Launch.of("find", cgroup, "-depth", "-type", "d", "-delete").run();
                assertThat(cgroup).doesNotExist();
            });
        }
    }
}
