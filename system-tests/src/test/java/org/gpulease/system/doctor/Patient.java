package org.gpulease.system.doctor;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Host;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.PretendMom;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;

/** A node set up by hand, whose Torque is scripts that print files, for doctor to examine. */
final class Patient implements AutoCloseable {
    final TestNode node;
    final Path momPriv;
    final Path bin;
    final Optional<Running> mom;

    /** Its daemon is not started yet. */
    Patient(Host host, String... nodeNames) {
        node = new TestNode(host, StandIn.v100s(4));
        momPriv = node.dir().resolve("torque/mom_priv");
        bin = node.dir().resolve("bin");
        Scratch.write(
                momPriv.resolve("config"),
                "$job_starter %s\ngpulease !%s\n"
                        .formatted(PretendMom.hook("job-starter"), PretendMom.hook("capacity")));
        Launch.of("ln", "-s", PretendMom.hook("prologue"), PretendMom.hook("epilogue"), momPriv)
                .succeed();
        Scratch.write(momPriv.resolveSibling("pbs_environment"), "GPULEASE_RUN_DIR=" + node.runDir() + "\n");
        // Doctor sees only its own network namespace's daemons.
        mom = host.equals(Host.LOCAL) ? Optional.empty() : Optional.of(startMom());
        answer("qmgr", """
                set server managers = root@*
                set server operators = gpulease@*
                set server scheduling = True
                """);
        answer(
                "pbsnodes",
                Stream.of(nodeNames)
                        .map(name -> "<Node><name>" + name + "</name><state>free</state><np>8</np><gpus>4</gpus>"
                                + "<properties>gpulease</properties><status>size=4500000mb:4500000mb</status></Node>")
                        .collect(joining("", "<Data>", "</Data>")));
    }

    private Running startMom() {
        Path program = node.dir().resolve("pbs_mom");
        Launch.of("cp", "/bin/cat", program).succeed();
        Running started = node.admin(program).in(momPriv).start();
        Eventually.holds(
                () -> assertThat(Path.of("/proc/" + started.pid() + "/comm")).hasContent("pbs_mom"));
        return started;
    }

    /** Makes one of Torque's or Maui's commands print this, and note how it was called. */
    void answer(String program, String text) {
        Scratch.write(bin.resolve(program + ".out"), text);
        Scratch.script(
                bin.resolve(program), "#!/bin/sh\necho \"${0##*/} $*\" >>\"${0%/*}/../calls\"\nexec cat \"$0.out\"\n");
    }

    Launch doctor(Object... flags) {
        return doctorThrough(List.of(), flags);
    }

    /** Runs doctor as the last arguments of another command. */
    Launch doctorThrough(List<Object> wrapper, Object... flags) {
        List<Object> command = new ArrayList<>(wrapper);
        command.addAll(List.of("gpuleased", "doctor", "--config", "/dev/null", "--run-dir", node.runDir()));
        command.addAll(List.of("--torque-home", node.dir().resolve("torque"), "--torque-bin", bin, "--maui-bin", bin));
        // Its GPUs have no device files.
        command.addAll(List.of("--fence", false));
        command.addAll(List.of(flags));
        return node.admin(command.toArray()).env(node.gpus().environment());
    }

    /** Each finding of that level as one line: its topic, its text and its remedy. */
    static List<String> found(String level, Result result) {
        assertThat(result.err()).isEmpty();
        return result.out()
                .replaceAll("\n +fix:", " | fix:")
                .lines()
                .filter(line -> line.startsWith(level + " "))
                .map(line -> line.substring(level.length()).strip().replaceAll(" +", " "))
                .toList();
    }

    static List<String> topics(String level, Result result) {
        return found(level, result).stream().map(line -> line.split(" ", 2)[0]).toList();
    }

    @Override
    public void close() {
        node.close();
    }
}
