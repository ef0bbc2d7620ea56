package org.gpulease.system.cluster;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;
import org.gpulease.system.mpi.Mpi;

/**
 * A real Torque from TORQUE_PREFIX, with a head and two nodes of four stand-in GPUs, set up as docs/torque.md and
 * docs/maui.md say. Maui, from MAUI_PREFIX, and the gate run only if started.
 */
final class TorqueCluster implements AutoCloseable {
    static final String HEAD = "head";
    static final List<String> NODES = List.of("n1", "n10");
    static final int GPUS = 4;
    static final int PROCESSORS = 32;

    private static final Path TORQUE = prefix("TORQUE_PREFIX");
    private static final Path MAUI = prefix("MAUI_PREFIX");
    private static final Path HOOKS = Tree.HOME.resolve("libexec/torque");

    static final String CAPACITY_LINE = "gpulease !" + HOOKS + "/capacity\n";

    final Machines machines = new Machines(List.of(HEAD, NODES.get(0), NODES.get(1)));

    private final Map<String, TestNode> nodes = new LinkedHashMap<>();
    private final String path = Stream.of(
                            Tree.HOME.resolve("bin"),
                            TORQUE.resolve("bin"),
                            TORQUE.resolve("sbin"),
                            MAUI.resolve("bin"),
                            MAUI.resolve("sbin"))
                    .map(Path::toString)
                    .collect(joining(":"))
            + ":/usr/bin:/bin:/usr/sbin:/sbin";
    private final List<Running> gates = new ArrayList<>();

    private static Path prefix(String variable) {
        return Path.of(System.getenv().getOrDefault(variable, "/nonexistent"));
    }

    /** @param forMaui whether the nodes report their GPUs */
    TorqueCluster(boolean forMaui) {
        this((cluster, host) -> {}, (cluster, name) -> cluster.setUpByHand(name, forMaui));
        try {
            NODES.forEach(name -> awaitStatus(name, forMaui ? "gpulease:up" : "status = "));
        } catch (RuntimeException | AssertionError e) {
            machines.close();
            throw e;
        }
    }

    /**
     * One that knows nothing of gpulease.
     *
     * @param prepareHost runs for each host before anything of Torque's is there
     * @param startNode writes a node's configuration, and starts its pbs_mom
     */
    TorqueCluster(BiConsumer<TorqueCluster, String> prepareHost, BiConsumer<TorqueCluster, String> startNode) {
        try {
            NODES.forEach(name -> nodes.put(name, new TestNode(machines.host(name), StandIn.v100s(GPUS))));
            nodes.forEach((name, node) -> {
                machines.addGpuFiles(name, GPUS);
                machines.shell(
                        name,
                        "ln -s %s /run/stand-in; ln -s %s /run/cuda-app"
                                .formatted(node.gpus().dir(), StandIn.cudaApp()));
            });
            Path torqueHome = torqueHome();
            for (String host : List.of(HEAD, NODES.get(0), NODES.get(1))) {
                prepareHost.accept(this, host);
                machines.isolate(
                        host,
                        torqueHome,
                        nodes.values().stream().map(TestNode::dir).toList());
                Scratch.write(machines.spool(host).resolve("server_name"), HEAD + "\n");
                Scratch.write(machines.spool(host).resolve("pbs_environment"), "PATH=/bin:/usr/bin\nLANG=C\n");
                root(host, "trqauthd").succeed();
            }
            startServer("-t", "create", "-f");
            configureServer();
            NODES.forEach(name -> startNode.accept(this, name));
            awaitNodesUp();
            writeProfile("");
        } catch (RuntimeException | AssertionError e) {
            machines.close();
            throw e;
        }
    }

    static Path torqueHome() {
        Result about = Launch.of(TORQUE.resolve("bin/qstat"), "--about").run();
        Matcher home = Pattern.compile("HomeDir: +(\\S+)").matcher(about.out() + about.err());
        assertThat(home.find()).as("%s", about).isTrue();
        return Path.of(home.group(1));
    }

    void startServer(String... options) {
        root(HEAD, Stream.concat(Stream.of("pbs_server"), Stream.of(options)).toArray())
                .succeed();
        Eventually.holds(
                () -> assertThat(root(HEAD, "qstat", "-B").run().status()).isZero());
    }

    private void configureServer() {
        qmgr(
                "set server managers = root@" + HEAD,
                "set server operators = gate@" + HEAD,
                "set server keep_completed = 3600",
                "set server query_other_jobs = true",
                "set server mail_domain = never",
                "create queue batch queue_type = execution, enabled = true, started = true",
                "set queue batch resources_default.walltime = 00:10:00",
                "set server default_queue = batch",
                "set server scheduling = true");
        for (String name : NODES) {
            qmgr("create node %s np = %d".formatted(name, PROCESSORS), "set node " + name + " properties = v100");
        }
    }

    private void setUpByHand(String name, boolean forMaui) {
        qmgr(
                "set server operators += root@" + name,
                "set node " + name + " gpus = " + GPUS,
                "set node " + name + " properties += gpulease");
        Path priv = machines.spool(name).resolve("mom_priv");
        writeMomConfig(name, forMaui ? CAPACITY_LINE : "");
        machines.shell(
                name,
                "ln -s %s /run/gpulease; ln -s %2$s/prologue %2$s/epilogue %3$s"
                        .formatted(node(name).runDir(), HOOKS, priv));
        root(name, "pbs_mom").succeed();
        node(name)
                .flags("--torque-bin", TORQUE.resolve("bin"), "--torque-home", torqueHome())
                .start();
    }

    private void writeMomConfig(String name, String more) {
        Scratch.write(
                machines.spool(name).resolve("mom_priv/config"),
                "$pbsserver %s\n$usecp *:/ /\n$job_starter %s/job-starter\n%s".formatted(HEAD, HOOKS, more));
    }

    void reconfigureMom(String name, String more) {
        writeMomConfig(name, more);
        machines.shell(
                name, "kill -HUP " + machines.processes(name, "pbs_mom").get(0).pid());
    }

    void awaitNodesUp() {
        Eventually.holds(Duration.ofMinutes(2), () -> {
            Figures.pass(0.5);
            assertThat(head("pbsnodes", "-l")).isEmpty();
        });
    }

    /** Waits until pbs_server has this in the node's status. */
    void awaitStatus(String name, String part) {
        Eventually.holds(() -> assertThat(head("pbsnodes", name)).contains(part));
    }

    private void writeProfile(String more) {
        Scratch.write(machines.home.resolve(".bash_profile"), "export PATH=" + path + "\n" + more);
    }

    /**
     * Has the user's login load this MPI and its AMBER. Distributions build their MPIs without Torque's library, so
     * ranks start by "ssh", which here is pbsdsh with the task's environment thrown away.
     */
    void useMpi(Mpi mpi) {
        Path ssh = Scratch.script(machines.dir.resolve("ssh"), """
            #!/bin/sh
            while [ "${1#-}" != "$1" ]; do shift; done
            host=$1
            shift
            exec %s/bin/pbsdsh -h "$host" /usr/bin/env -i HOME="$HOME" PATH=/usr/bin:/bin sh -c "$*"
            """.formatted(TORQUE));
        Map<String, String> variables = new TreeMap<>(mpi.environment());
        variables.merge("PATH", ":$PATH", String::concat);
        variables.putAll(Map.of(
                "OMPI_MCA_plm_rsh_agent",
                ssh.toString(),
                "PRTE_MCA_plm_ssh_agent",
                ssh.toString(),
                "OMPI_MCA_orte_default_hostfile",
                "$PBS_NODEFILE",
                "PRTE_MCA_prte_default_hostfile",
                "$PBS_NODEFILE",
                "HYDRA_LAUNCHER",
                "ssh",
                "HYDRA_LAUNCHER_EXEC",
                ssh.toString()));
        writeProfile(variables.entrySet().stream()
                .map(variable -> "export " + variable + "\n")
                .collect(joining()));
    }

    void startMaui() {
        startMaui("JOBNODEMATCHPOLICY EXACTNODE");
    }

    /** Maui polls only every 30 s, so whatever is quicker than that was woken. */
    void startMaui(String setting) {
        Path home = machines.dir.resolve("maui");
        machines.shell(HEAD, "mkdir -p %s; cd %1$s; mkdir -p log spool stats tools traces".formatted(home));
        Scratch.write(home.resolve("maui-private.cfg"), "");
        Scratch.write(home.resolve("maui.cfg"), """
            SERVERHOST %s
            SERVERPORT 42559
            SERVERMODE NORMAL
            ADMIN1 root gate
            RMCFG[base] TYPE=PBS
            RMPOLLINTERVAL 00:00:30
            %s
            BACKFILLPOLICY FIRSTFIT
            RESERVATIONPOLICY CURRENTHIGHEST
            NODEALLOCATIONPOLICY MINRESOURCE
            QUEUETIMEWEIGHT 1
            LOGFILE maui.log
            LOGLEVEL 1
            """.formatted(HEAD, setting));
        root(HEAD, "maui").succeed();
        Eventually.holds(() -> assertThat(root(HEAD, "showq").run().out()).contains("Processors Active"));
    }

    /** kill -9 of one of the head's daemons. */
    void kill(String daemon) {
        Eventually.holds(
                () -> assertThat(machines.processes(HEAD, daemon).stream().filter(ProcessHandle::destroyForcibly))
                        .isEmpty());
    }

    /** The gate runs as an operator who is not root. */
    void startGate() {
        gates.add(root(HEAD, "gpulease-gate", "--config", "/dev/null")
                .as(Machines.OPERATOR)
                .start()
                .awaitErr("watching the queue"));
    }

    Running gate() {
        return gates.get(gates.size() - 1);
    }

    TestNode node(String name) {
        return nodes.get(name);
    }

    Launch root(String host, Object... command) {
        return machines.host(host)
                .launch(Stream.concat(Stream.of("env"), Stream.of(command)).toArray())
                .env("PATH", path)
                .env("MAUIHOMEDIR", machines.dir.resolve("maui"));
    }

    /** Runs a command as root on the head, and gives its output. */
    String head(Object... command) {
        return root(HEAD, command).succeed();
    }

    void qmgr(String... commands) {
        Stream.of(commands).forEach(command -> head("qmgr", "-c", command));
    }

    /** A command of the user's, at home on the head. */
    Launch user(Object... command) {
        return root(HEAD, command).as(Machines.USER).in(machines.home).env("HOME", machines.home);
    }

    BatchJob submit(String script, String... options) {
        return submitAs(Machines.USER, script, options);
    }

    BatchJob submitAs(String owner, String script, String... options) {
        Path file = Scratch.script(machines.home.resolve(UUID.randomUUID() + ".pbs"), script);
        List<Object> command = new ArrayList<>(List.of("qsub", "-j", "oe", "-N", "job"));
        command.addAll(List.of(options));
        command.add(file);
        return new BatchJob(this, user(command.toArray()).as(owner).succeed());
    }

    /** Waits until no job is left, and no trace of one on any node. */
    void awaitClean() {
        Eventually.holds(() -> assertThat(head("qselect", "-s", "QHWRE")).isEmpty());
        nodes.forEach((name, node) -> {
            node.awaitClean();
            Eventually.holds(
                    () -> assertThat(machines.spool(name).resolve("aux")).isEmptyDirectory());
        });
        Eventually.holds(() -> assertThat(machines.cgroupsNamed("gpulease-*")).isEmpty());
        assertThat(head("pbsnodes", "-l")).as("nodes that are down").isEmpty();
    }

    /** Keeps one test's failure from failing the next. */
    void deleteAllJobs() {
        root(HEAD, "sh", "-c", "qselect -s QHWR | xargs -r qdel").run();
    }

    /** Leaves the daemons' logs in system-tests/target/cluster-logs. */
    @Override
    public void close() {
        Path logs = Tree.SOURCE.resolve("system-tests/target/cluster-logs").resolve(machines.dir.getFileName());
        Scratch.write(logs.resolve("gate.log"), gates.stream().map(Running::err).collect(joining()));
        nodes.forEach((name, node) -> Scratch.write(
                logs.resolve(name + ".log"),
                node.daemon() == null ? "" : node.daemon().err()));
        Launch.of("sh", "-c", "cp -r --parents */torque/*_logs maui/log home " + logs)
                .in(machines.dir)
                .run();
        try (machines) {
            nodes.values().forEach(TestNode::close);
            gates.forEach(gate -> assertThat(gate.err()).doesNotContain("\tat "));
        }
    }
}
