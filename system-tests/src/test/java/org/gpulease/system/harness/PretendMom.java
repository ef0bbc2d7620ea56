package org.gpulease.system.harness;

import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Stands for pbs_mom on some nodes: keeps its spool files and calls the real hooks as it does. Torque's commands are
 * scripts that note their arguments. Make it before the nodes start, since it adds flags for both to each daemon.
 */
public final class PretendMom {
    private final Map<String, TestNode> nodes = new LinkedHashMap<>();
    private final Path bin;

    public PretendMom(TestNode... nodes) {
        bin = nodes[0].dir().resolve("torque-bin");
        for (String program : List.of("qalter", "qhold", "qstat", "qmgr", "momctl")) {
            Scratch.script(bin.resolve(program), """
                    #!/bin/sh
                    echo "${0##*/} $*" >>"${0%/*}/calls"
                    [ "$1" != --version ] || exec cat "${0%/*}/version"
                    [ ! -e "${0%/*}/refuse" ] || { echo "${0##*/}: Unauthorized Request" >&2; exit 159; }
                    """);
        }
        version("6.1.3");
        for (TestNode node : nodes) {
            this.nodes.put(node.host().name(), node);
            // Tests must not depend on the machine's /etc/profile.
            Scratch.write(spool(node).resolve("mom_priv/config"), "$source_login_batch false\n");
            Launch.of("mkdir", "-p", spool(node).resolve("aux"), spool(node).resolve("mom_priv/jobs"))
                    .succeed();
            node.flags("--torque-home", spool(node), "--torque-bin", bin);
        }
    }

    public static Path hook(String name) {
        return Tree.HOME.resolve("libexec/torque").resolve(name);
    }

    public static Path spool(TestNode node) {
        return node.dir().resolve("torque");
    }

    /** A job of {@link Launch#USER}. */
    public PretendJob submit(String id, String resources, String... nodeFile) {
        return submitAs(Launch.USER, id, resources, nodeFile);
    }

    /**
     * Hands a new run of a job to its hosts: makes its spool files and the process that is to lead its session.
     *
     * @param resources as after {@code qsub -l}
     * @param nodeFile a host for each processor, the mother superior first
     */
    public PretendJob submitAs(String user, String id, String resources, String... nodeFile) {
        return new PretendJob(this, id, user, resources, List.of(nodeFile));
    }

    /** The node of this name, or else of this short name. */
    TestNode node(String name) {
        return nodes.entrySet().stream()
                .filter(node -> node.getKey().equals(name))
                .findFirst()
                .or(() -> nodes.entrySet().stream()
                        .filter(node -> shortName(node.getKey()).equals(shortName(name)))
                        .findFirst())
                .orElseThrow()
                .getValue();
    }

    private static String shortName(String name) {
        return name.replaceFirst("\\..*", "");
    }

    Path bin() {
        return bin;
    }

    public void version(String release) {
        Scratch.write(bin.resolve("version"), "Version: " + release + "\n");
    }

    /** From now on the commands fail, as when root on the node is no operator. */
    public void refuseCommands() {
        Scratch.write(bin.resolve("refuse"), "");
    }

    /** The calls of this one of Torque's commands so far, each as a line. */
    public List<String> calls(String program) {
        return Scratch.read(bin.resolve("calls"))
                .lines()
                .filter(line -> line.startsWith(program + " "))
                .toList();
    }

    /** The start times that qalter was given for the job. */
    public List<Instant> startTimes(PretendJob job) {
        var format = DateTimeFormatter.ofPattern("uuuuMMddHHmm.ss").withZone(ZoneOffset.UTC);
        return altered("-a ", job)
                .map(time -> format.parse(time, Instant::from))
                .toList();
    }

    /** The last comment that qalter was given for the job, or "". */
    public String comment(PretendJob job) {
        return altered("-W comment=", job)
                .map(quoted -> quoted.substring(1, quoted.length() - 1))
                .reduce("", (earlier, later) -> later);
    }

    private Stream<String> altered(String option, PretendJob job) {
        String before = "qalter " + option;
        String after = " " + job.id();
        return calls("qalter").stream()
                .filter(call -> call.startsWith(before) && call.endsWith(after))
                .map(call -> call.substring(before.length(), call.length() - after.length()));
    }
}
