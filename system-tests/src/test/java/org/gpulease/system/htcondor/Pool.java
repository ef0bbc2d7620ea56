package org.gpulease.system.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.StandIn;
import org.gpulease.system.harness.Tree;

/**
 * A real HTCondor pool of one host, with gpulease set up as an admin would. It runs on a throwaway copy of the root
 * that HTCONDOR_ROOT names, in namespaces that have only loopback.
 */
final class Pool implements AutoCloseable {
    private final Path dir = Scratch.create();
    private final Path work = dir.resolve("work");
    private final StandIn gpus;
    private final Running holder;
    private final long init;
    private Running daemon;

    /** @param prepare a script for root, which runs before set-up */
    Pool(List<StandIn.Card> cards, String prepare) {
        assumeTrue(Launch.ROOT, "namespaces need root");
        gpus = new StandIn(work.resolve("gpus"), cards);
        Scratch.permit(work, "rwxrwxrwx");
        Launch.of("mkdir", dir.resolve("own")).succeed();
        Launch.of("cp", Tree.fixture("htcondor/pool.conf"), Tree.fixture("htcondor/job"), work)
                .succeed();
        List<Object> boot = new ArrayList<>(List.of("unshare", "--mount", "--pid", "--net", "--uts", "--ipc"));
        boot.addAll(List.of("--kill-child", Tree.fixture("packaging/boot"), System.getenv("HTCONDOR_ROOT")));
        boot.addAll(List.of(dir.resolve("own"), work, Tree.SHARED, System.getProperty("java.home")));
        // Distributions keep part of their Java there.
        boot.addAll(Launch.of("find", "/etc", "-maxdepth", "1", "-name", "java*", "-type", "d")
                .run()
                .lines());
        // Unlike cat, bash reaps the orphans that it inherits.
        boot.addAll(List.of("--", "bash", "-c", "echo up; cat <&0 & wait"));
        holder = Launch.of(boot.toArray()).start();
        holder.awaitLines(1);
        init = ProcessHandle.of(holder.pid())
                .orElseThrow()
                .children()
                .findFirst()
                .orElseThrow()
                .pid();
        root("""
                ip link set lo up
                echo n1 >/etc/hostname; hostname n1; echo 127.0.0.1 n1 localhost >/etc/hosts
                useradd alice
                ln -s %s/bin/* %s/bin/java /usr/local/bin/
                install -d -o condor /run/condor /run/lock /run/lock/condor
                rm -f /etc/condor/config.d/*
                cp pool.conf /etc/condor/config.d/10-pool.conf
                %s
                gpuleased setup
                """.formatted(Tree.HOME, System.getProperty("java.home"), prepare));
        startDaemon();
        inside("condor_master", "-f").start();
        Eventually.holds(() -> assertThat(inside("sh", "-c", "condor_q && condor_status -af Name | grep slot")
                        .run()
                        .status())
                .as(logs())
                .isZero());
    }

    void startDaemon() {
        daemon = inside("gpuleased").start().awaitErr("serving");
    }

    void killDaemon() {
        root("kill -9 $(cat /run/gpulease/lock)");
        daemon.finish();
    }

    StandIn gpus() {
        return gpus;
    }

    Launch inside(Object... command) {
        return Launch.of(command)
                .through(List.of("nsenter", "--all", "--target", Long.toString(init), "env", "-C", work.toString()))
                .env(gpus.environment());
    }

    String root(String script) {
        return inside("bash", "-ec", script).succeed();
    }

    /** Submits fixtures/htcondor/job as an ordinary user. */
    void submit(String name, String... commands) {
        Scratch.write(work.resolve(name + ".sub"), """
                executable = job
                arguments = %1$s
                batch_name = %1$s
                log = %1$s.log
                error = %1$s.err
                should_transfer_files = no
                request_memory = 64
                request_disk = 1
                environment = "PATH=/usr/local/bin:/usr/bin NVML_STAND_IN=%2$s"
                %3$s
                queue
                """.formatted(name, gpus.dir(), String.join("\n", commands)));
        root("runuser -u alice -- condor_submit " + name + ".sub");
    }

    boolean hasStarted(String name) {
        return Files.exists(work.resolve(name + ".seen"));
    }

    /** Waits until the job runs, and gives what it saw. */
    Map<String, String> seenBy(String name) {
        Eventually.holds(
                () -> assertThat(hasStarted(name)).as(() -> log(name) + logs()).isTrue());
        Map<String, String> seen = new HashMap<>();
        Scratch.read(work.resolve(name + ".seen"))
                .lines()
                .forEach(line -> seen.put(line.split("=", 2)[0], line.split("=", 2)[1]));
        return seen;
    }

    /** Lets the job end, and waits until it has. */
    void finish(String name) {
        Scratch.write(work.resolve(name + ".stop"), "");
        Eventually.holds(() -> assertThat(log(name)).contains("Normal termination (return value 0)"));
    }

    String log(String name) {
        return Scratch.read(work.resolve(name + ".log"));
    }

    /** Attributes of the slots that meet a constraint, a line each. */
    List<String> slots(String constraint, String attributes) {
        return root("condor_status -constraint '" + constraint + "' -af " + attributes)
                .lines()
                .toList();
    }

    private String logs() {
        return inside("sh", "-c", "tail -n 25 /var/log/condor/Start*Log*").run().out();
    }

    void awaitClean() {
        Eventually.holds(() -> {
            assertThat(gpus.modes()).containsOnly("default");
            assertThat(root("cd /run/gpulease; find leases modes jobs -type f")).isEmpty();
            assertThat(root("gpulease status --json")).doesNotContain("\"leased\"", "\"busy\"");
        });
    }

    /** Ending the first process ends all the others. */
    @Override
    public void close() {
        String log = daemon.err();
        ProcessHandle.of(init).ifPresent(ProcessHandle::destroyForcibly);
        holder.finish();
        Scratch.delete(dir);
        assertThat(log).as("the daemon's log").doesNotContain("\tat ");
    }
}
