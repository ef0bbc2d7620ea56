package org.gpulease.system.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;

/** A real gpuleased on stand-in GPUs, with its own directories. Closing it ends all that was started through it. */
public final class TestNode implements AutoCloseable {
    private final Host host;
    private final Path dir = Scratch.create();
    private final StandIn gpus;
    private final List<Running> started = new CopyOnWriteArrayList<>();
    private final List<Object> flags = new ArrayList<>();
    private Running daemon;

    public TestNode(int gpuCount) {
        this(Host.LOCAL, StandIn.v100s(gpuCount));
    }

    public TestNode(Host host, List<StandIn.Card> cards) {
        this.host = host;
        this.gpus = new StandIn(dir.resolve("gpus"), cards);
        if (host.equals(Host.LOCAL)) {
            // Outside a namespace of its own, a daemon must not open a port: with no munged it does not.
            flags("--munge-socket", dir.resolve("no-munged"));
        }
    }

    /** Adds flags for the daemon's next start. */
    public TestNode flags(Object... more) {
        flags.addAll(List.of(more));
        return this;
    }

    public TestNode start() {
        return start(launch -> launch);
    }

    /** Starts the daemon with flags for this start alone. */
    public TestNode startWith(Object... more) {
        flags(more).start();
        flags.subList(flags.size() - more.length, flags.size()).clear();
        return this;
    }

    /** Starts the daemon, and waits until it serves. */
    public TestNode start(UnaryOperator<Launch> adjust) {
        List<Object> command = new ArrayList<>(List.of(Tree.bin("gpuleased"), "--config", "/dev/null"));
        command.addAll(List.of("--run-dir", runDir(), "--state-dir", dir.resolve("state"), "--node-name", host.name()));
        command.addAll(flags.contains("--warm-up") ? List.of() : List.of("--warm-up", false));
        // Without root the tests are the user's too, and a lease would linger for them as the reader of its output.
        command.addAll(Launch.ROOT || flags.contains("--linger") ? List.of() : List.of("--linger", "3s"));
        command.addAll(flags);
        daemon = adjust.apply(admin(command.toArray()).env(gpus.environment())).start();
        Eventually.holds(() -> {
            if (!daemon.isAlive()) {
                throw new IllegalStateException("gpuleased ended: " + daemon.err());
            }
            assertThat(daemon.err()).contains("serving");
        });
        return this;
    }

    public Running daemon() {
        return daemon;
    }

    public Host host() {
        return host;
    }

    public StandIn gpus() {
        return gpus;
    }

    /** A directory in which every user can write, and where commands start. */
    public Path dir() {
        return dir;
    }

    public Path runDir() {
        return dir.resolve("run");
    }

    /** A command of the daemon's user, with the tree on PATH. */
    public Launch admin(Object... command) {
        List<Object> found = new ArrayList<>(List.of("env"));
        found.addAll(List.of(command));
        return host.launch(found.toArray())
                .in(dir)
                .env("PATH", Tree.HOME.resolve("bin") + ":/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin")
                .env("GPULEASE_RUN_DIR", runDir())
                .onStart(started::add);
    }

    /** A command of an ordinary user whose profile has set PCI order. */
    public Launch user(Object... command) {
        return admin(command).as(Launch.USER).env("HOME", dir).env("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    }

    /** A bash script of an ordinary user. */
    public Launch bash(String script) {
        return user("bash", "-c", script + "\nexit");
    }

    /** An ordinary user's script that has leased with these options, and holds on until it is finished. */
    public Running hold(String options) {
        Running holder = bash("X=$(gpu-free " + options + ") || exit; echo $X; read -r || :")
                .start();
        holder.awaitLines(1);
        return holder;
    }

    /** What {@code gpulease status --json} prints. */
    public Map<String, Object> status() {
        try {
            return JSON.std.mapFrom(admin("gpulease", "status", "--json").succeed());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One field of each GPU's status. */
    public List<String> column(String field) {
        return ((List<?>) status().get("gpus"))
                .stream()
                        .map(gpu -> String.valueOf(((Map<?, ?>) gpu).get(field)))
                        .toList();
    }

    public List<String> states() {
        return column("state");
    }

    public void awaitStates(String... states) {
        Eventually.holds(() -> assertThat(states()).containsExactly(states));
    }

    /** Waits until every GPU is free and in default mode, and nothing is left in the run dir about any lease or job. */
    public void awaitClean() {
        Eventually.holds(() -> {
            assertThat(states()).allMatch("free"::equals);
            assertThat(gpus.modes()).allMatch("default"::equals);
            for (String kept : List.of("leases", "modes", "jobs")) {
                assertThat(runDir().resolve(kept)).isEmptyDirectory();
            }
        });
    }

    @Override
    public void close() {
        String log = daemon == null ? "" : daemon.err();
        started.forEach(Running::close);
        Scratch.delete(dir);
        assertThat(log).as("the daemon's log").doesNotContain("\tat ");
    }
}
