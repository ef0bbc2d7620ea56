package org.gpulease.system.setup;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.Result;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Snapshot;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.TestNode;
import org.gpulease.system.harness.Tree;

/** A node as an admin has it before set-up: a pretend pbs_mom, with the site's own hooks and job starter. */
final class Site implements AutoCloseable {
    static final String COOKIE = "0123456789ABCDEF0123456789ABCDEF";
    static final List<String> ALL_HOOKS = List.of("prologue", "starter", "epilogue");

    private final Network network = new Network("n1");

    final TestNode node = new TestNode(network.host("n1"), StandIn.v100s(4));
    final Path home = node.dir().resolve("torque");
    final Path priv = home.resolve("mom_priv");
    final Path momConfig = priv.resolve("config");
    final Path config = node.dir().resolve("etc/gpulease.conf");
    final Path bin = node.dir().resolve("bin");

    private final Path log = node.dir().resolve("log");

    Site() {
        shell("mkdir -p torque/aux torque/mom_priv/jobs bin; cp /bin/bash bin/pbs_mom; touch bin/qstat; cp %s bin"
                .formatted(Tree.fixture("setup/momctl")));
        Scratch.permit(Scratch.write(log, ""), "rw-rw-rw-");
        Scratch.write(bin.resolve("version"), "6.1.3");
        Scratch.write(config, "run-dir = %s\nstate-dir = %s/state\n".formatted(node.runDir(), node.dir()));
        Scratch.permit(Scratch.write(priv.resolve("prologue"), noting("prologue")), "r-x------");
        Scratch.script(home.resolve("scripts/after"), noting("epilogue"));
        shell("ln -s ../scripts/after torque/mom_priv/epilogue");
        Path starter = Scratch.script(home.resolve("scripts/starter"), noting("starter") + "exec \"$@\"\n");
        Scratch.write(
                momConfig,
                "$pbsserver head\r\n\n\t$JOB_STARTER  %s # ours\nsize[fs=/scratch]\n$source_login_batch false"
                        .formatted(starter));
        shell("chgrp 65534 torque/mom_priv/config; chmod 604 torque/mom_priv/config");
        node.admin(bin.resolve("pbs_mom"), Tree.fixture("setup/mom"), bin)
                .in(priv)
                .start()
                .awaitLines(1);
        node.flags("--torque-home", home);
    }

    /** A script that notes that it ran. */
    String noting(String what) {
        return "#!/bin/sh\necho " + what + " >>" + log + "\n";
    }

    String shell(String script) {
        return node.admin("sh", "-ec", script).succeed();
    }

    Launch setup(String... options) {
        return node.admin(Stream.concat(Stream.of("gpuleased", "setup", "--config", config), Stream.of(options))
                        .toArray())
                .env(node.gpus().environment());
    }

    List<String> files() {
        return Snapshot.of(node.host(), home, config.getParent(), node.dir().resolve("state"));
    }

    /** The configuration that pbs_mom last read. */
    String loaded() {
        node.admin(bin.resolve("momctl")).succeed();
        return Scratch.read(bin.resolve("loaded"));
    }

    /** Runs a hook as pbs_mom would, for a job that asks for no GPU. */
    Result hook(String name, String jobId) {
        Path file = priv.resolve(name);
        return Files.exists(file)
                ? node.admin(file, jobId, Launch.USER, "users", "job", "nodes=1", "batch", "")
                        .unset("GPULEASE_RUN_DIR")
                        .in(priv)
                        .run()
                : new Result(0, "", "");
    }

    /** What a task of the job sees in CUDA_VISIBLE_DEVICES, when started as pbs_mom would start it now. */
    String task(String jobId, String cookie) {
        Stream<String> starter = Pattern.compile("(?im)^\\s*\\$job_starter\\s+(\\S+)")
                .matcher(loaded())
                .results()
                .map(line -> line.group(1))
                .reduce((earlier, later) -> later)
                .stream();
        return node.user(Stream.concat(starter, Stream.of("sh", "-c", "echo ${CUDA_VISIBLE_DEVICES-all}"))
                        .toArray())
                .unset("GPULEASE_RUN_DIR")
                .env("PBS_JOBID", jobId)
                .env("PBS_JOBCOOKIE", cookie)
                .succeed();
    }

    /** Runs a job, which must start, and gives the site's scripts that ran for it. */
    List<String> runJob() {
        Result prologue = hook("prologue", "99.head");
        assertThat(prologue.status()).as("%s", prologue).isZero();
        task("99.head", COOKIE);
        assertThat(hook("epilogue", "99.head").status()).isZero();
        return takeLog();
    }

    List<String> takeLog() {
        List<String> lines = Scratch.read(log).lines().toList();
        Scratch.write(log, "");
        return lines;
    }

    /** Gives pbs_mom a running job, and gives its file. */
    Path running(String jobId, String execGpus) {
        return Scratch.write(priv.resolve("jobs/" + jobId.replace('[', '-').replace("]", "") + ".JB"), """
                <?xml version="1.0"?>
                <job><jobid>%s</jobid><attributes><exec_gpus flags="3">%s</exec_gpus>
                <euser flags="3">%s</euser><cookie flags="3">%s</cookie></attributes></job>
                """.formatted(
                        jobId, execGpus, Launch.USER, COOKIE));
    }

    @Override
    public void close() {
        try (network) {
            node.close();
        }
    }
}
