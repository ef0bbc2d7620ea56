package org.gpulease.system.harness;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One run of a job under a {@link PretendMom}. */
public final class PretendJob {
    private final PretendMom mom;
    private final String id;
    private final String user;
    private final String resources;
    private final List<String> hosts;
    private final TestNode motherSuperior;
    private final Running session;
    private String name = "job.sh";
    private String queue = "batch";
    private boolean interactive;
    private int callsMade;

    PretendJob(PretendMom mom, String id, String user, String resources, List<String> nodeFile) {
        this.mom = mom;
        this.id = id;
        this.user = user;
        this.resources = resources + (resources.isEmpty() ? "" : ",") + "walltime=00:10:00";
        this.hosts = nodeFile.stream().distinct().toList();
        this.motherSuperior = mom.node(nodeFile.get(0));
        hosts.forEach(host -> Scratch.write(jobFile(host, ".JB"), "<job/>\n"));
        Scratch.write(nodeFile(), String.join("\n", nodeFile) + "\n");
        withScript("true");
        session = motherSuperior
                .admin("setsid", "bash", "-c", "while read -r call; do source \"$call\" </dev/null; echo $?; done")
                .start();
    }

    public String id() {
        return id;
    }

    public PretendJob named(String jobName) {
        name = jobName;
        return this;
    }

    public PretendJob inQueue(String queueName) {
        queue = queueName;
        return this;
    }

    /** The prologue gets a terminal, so all that it writes comes back as stdout. */
    public PretendJob interactive() {
        interactive = true;
        return this;
    }

    /** The script that lies in the spool while the prologue runs. */
    public PretendJob withScript(String text) {
        Scratch.write(jobFile(hosts.get(0), ".SC"), text + "\n");
        return this;
    }

    /** Writes $PBS_GPUFILE, as pbs_mom does when the server has chosen the GPUs. */
    public PretendJob withTorquesChoice(String... lines) {
        Scratch.write(gpuFilePath(), String.join("\n", lines) + "\n");
        return this;
    }

    public Path jobFile(String host, String extension) {
        return PretendMom.spool(mom.node(host)).resolve("mom_priv/jobs").resolve(id + extension);
    }

    public Path nodeFile() {
        return PretendMom.spool(motherSuperior).resolve("aux").resolve(id);
    }

    public Path gpuFilePath() {
        return Path.of(nodeFile() + "gpu");
    }

    /** The lines of $PBS_GPUFILE; none if there is no such file. */
    public List<String> gpuFile() {
        return Scratch.read(gpuFilePath()).lines().toList();
    }

    /** Runs the prologue, which must succeed. */
    public PretendJob start() {
        Result result = prologue();
        assertThat(result.status()).as("the prologue of %s: %s", id, result).isZero();
        return this;
    }

    /** Runs the epilogue, which must succeed, and then drops the job. */
    public void end() {
        Result result = epilogue();
        assertThat(result.status()).as("the epilogue of %s: %s", id, result).isZero();
        vanish();
    }

    public Result prologue() {
        return beginPrologue().get();
    }

    /** Starts the prologue as a child of the job's session leader. The supplier waits for its end. */
    public Supplier<Result> beginPrologue() {
        List<String> command = new ArrayList<>(List.of("env", "-i"));
        hookEnvironment().forEach((variable, value) -> command.add(variable + "=" + value));
        command.addAll(prologueCommand());
        String line = quoted(command);
        return inSession(interactive ? quoted(List.of("script", "-qec", line, "/dev/null")) : "setsid " + line);
    }

    public List<String> prologueCommand() {
        return List.of(
                PretendMom.hook("prologue").toString(), id, user, user, name, resources, queue, "", scriptPath());
    }

    public List<String> epilogueCommand() {
        return List.of(
                PretendMom.hook("epilogue").toString(),
                id,
                user,
                user,
                name,
                Long.toString(session.pid()),
                resources,
                "cput=00:00:00,walltime=00:00:01",
                queue,
                "",
                "0",
                scriptPath());
    }

    private String scriptPath() {
        return jobFile(hosts.get(0), ".SC").toString();
    }

    /** All that pbs_mom gives a hook on the mother superior, and where the run dir is. */
    public Map<String, String> hookEnvironment() {
        Map<String, String> variables = new HashMap<>(Map.of(
                "PATH",
                mom.bin() + ":/bin:/usr/bin",
                "LANG",
                "C",
                "GPULEASE_RUN_DIR",
                motherSuperior.runDir().toString(),
                "PBS_NODENUM",
                "0",
                "PBS_MSHOST",
                hosts.get(0),
                "PBS_NODEFILE",
                nodeFile().getParent() + "//" + id));
        for (String item : resources.split(",", -1)) {
            String[] pair = item.split("=", 2);
            if (pair[0].equals("nodes") || pair[0].equals("gres")) {
                variables.putIfAbsent("PBS_RESOURCE_" + pair[0].toUpperCase(Locale.ROOT), pair[1]);
            }
        }
        return variables;
    }

    /** The epilogue's parent is another fork of the MOM, and the job's files are still there. */
    public Result epilogue() {
        return motherSuperior
                .admin(epilogueCommand().toArray())
                .env(hookEnvironment())
                .run();
    }

    /** The MOMs drop the job with no epilogue, and its session leader is gone. */
    public void vanish() {
        session.kill();
        hosts.forEach(host -> Scratch.delete(jobFile(host, ".JB")));
        Launch.of("rm", "-f", nodeFile(), gpuFilePath(), scriptPath()).succeed();
    }

    /** The job's bash script, through the job starter. Its stdin is the test's. */
    public Launch script(String text) {
        return throughStarter(hosts.get(0), "/bin/bash", "-c", text + "\nexit").env("PBS_TASKNUM", 1);
    }

    /** A task that pbs_mom starts on one of the job's hosts, through the job starter. */
    public Launch task(String host, Object... command) {
        return throughStarter(host, command).env("PBS_TASKNUM", 2);
    }

    /** What CUDA_VISIBLE_DEVICES is for a task on the host. */
    public String visibleOn(String host) {
        return task(host, "printenv", "CUDA_VISIBLE_DEVICES").succeed();
    }

    private Launch throughStarter(String host, Object... command) {
        TestNode node = mom.node(host);
        Launch launch = node.user(Stream.concat(Stream.of(PretendMom.hook("job-starter")), Stream.of(command))
                        .toArray())
                .as(user)
                .unset("CUDA_DEVICE_ORDER")
                .env("PBS_JOBID", id)
                .env("PBS_NODENUM", hosts.indexOf(host))
                .env("PBS_ENVIRONMENT", interactive ? "PBS_INTERACTIVE" : "PBS_BATCH");
        return node.equals(motherSuperior)
                ? launch.env("PBS_NODEFILE", nodeFile()).env("PBS_GPUFILE", gpuFilePath())
                : launch;
    }

    /** Starts a process of the job's user in the job's session, and gives its pid. It ends by itself in two minutes. */
    public long leaveInSession() {
        String identity = Launch.ROOT ? "setpriv --reuid=" + user + " --regid=65534 --clear-groups " : "";
        return Long.parseLong(
                inSession("(" + identity + "sleep 120 & echo $!)").get().out().strip());
    }

    private Supplier<Result> inSession(String command) {
        int number = ++callsMade;
        Path call = motherSuperior.dir().resolve("call-" + session.pid() + "-" + number);
        Scratch.write(call, command + " >" + call + ".out 2>" + call + ".err\n");
        session.type(call.toString());
        return () -> new Result(
                Integer.parseInt(session.awaitLines(number).get(number - 1)),
                Scratch.read(Path.of(call + ".out")),
                Scratch.read(Path.of(call + ".err")));
    }

    private static String quoted(List<String> words) {
        return words.stream()
                .map(word -> "'" + word.replace("'", "'\\''") + "'")
                .collect(joining(" "));
    }
}
