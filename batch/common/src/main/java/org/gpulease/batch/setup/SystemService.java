package org.gpulease.batch.setup;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Optional;
import org.gpulease.api.Failure;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Installation;
import org.gpulease.batch.Polling;
import org.gpulease.batch.Programs;
import org.gpulease.batch.RunningProgram;

/** One of gpulease's two services: run by systemd where that can be asked to, and otherwise by the admin. */
public final class SystemService {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    @FunctionalInterface
    private interface Finder {
        Optional<ProcessHandle> find() throws IOException;
    }

    private final String unit;
    private final String byHand;
    private final Finder process;
    private final boolean hasSystemd;
    private final Programs commands = new Programs(Optional.empty(), PATIENCE);
    private boolean startPlanned;
    private boolean restartPlanned;
    private boolean stopPlanned;

    private SystemService(String name, String asUser, Path config, Finder process) {
        // The units name no other configuration than the usual one.
        boolean isUsual = config.equals(ConfigFile.DEFAULT);
        unit = name + ".service";
        byHand = asUser + Installation.tree().resolve("bin/" + name) + (isUsual ? "" : " --config " + config);
        hasSystemd = isUsual && Files.isDirectory(Path.of("/run/systemd/system"));
        this.process = process;
    }

    public static SystemService daemon(Path config, Path runDir) {
        return new SystemService("gpuleased", "", config, () -> holderOf(runDir.resolve("lock")));
    }

    public static SystemService gate(Path config, String user) {
        return new SystemService("gpulease-gate", "runuser -u " + user + " -- ", config, SystemService::runningGate);
    }

    /** The gate's process, whoever started it. */
    public static Optional<ProcessHandle> runningGate() {
        return RunningProgram.withArgument("java", "org.gpulease.gate.Main");
    }

    private static Optional<ProcessHandle> holderOf(Path lock) throws IOException {
        try (FileChannel channel = FileChannel.open(lock, StandardOpenOption.WRITE)) {
            String pid = Disk.read(lock).strip();
            return channel.tryLock() == null && pid.matches("[0-9]{1,9}")
                    ? ProcessHandle.of(Long.parseLong(pid))
                    : Optional.empty();
        } catch (NoSuchFileException neverRan) {
            return Optional.empty();
        }
    }

    /** Adds the steps that have it run with the stored settings, unless another batch system has added them. */
    public void planCurrent(SetupPlan plan, boolean settingsChanged) throws IOException {
        if (settingsChanged && !restartPlanned && isRunning()) {
            planRestart(plan);
        }
        planStart(plan);
    }

    /** Adds the steps that have it start after all steps so far, even if it runs or is planned to. */
    public void planAnew(SetupPlan plan) throws IOException {
        if (startPlanned || isRunning()) {
            planRestart(plan);
        }
        planStart(plan);
    }

    /** Adds the step that has it run now and after each boot, unless it does or that is planned. */
    public void planStart(SetupPlan plan) throws IOException {
        if (startPlanned) {
            return;
        }
        startPlanned = true;
        if (!hasSystemd) {
            if (process.find().isEmpty()) {
                plan.advise("systemd does not run this for you; start it now, and at each boot: " + byHand);
            }
        } else if (!is("is-enabled") || !is("is-active")) {
            plan.add("enable and start " + unit, () -> {
                // Under a prefix, the unit is in the tree alone.
                systemctl(
                        "enable",
                        is("cat")
                                ? unit
                                : Installation.tree()
                                        .resolve("share/systemd/" + unit)
                                        .toString());
                systemctl("start", unit);
            });
        }
    }

    /** Adds the step that has it read again what it reads only at its start. */
    public void planRestart(SetupPlan plan) throws IOException {
        restartPlanned = true;
        if (hasSystemd) {
            plan.add("restart " + unit, () -> systemctl("restart", unit));
        } else if (process.find().isPresent()) {
            plan.advise("systemd does not run this for you; stop it and start it again now: " + byHand);
        }
    }

    public boolean isRunning() throws IOException {
        return process.find().isPresent();
    }

    /** Adds the steps that stop it for good, unless they are planned. */
    public void planStop(SetupPlan plan) throws IOException {
        if (stopPlanned) {
            return;
        }
        stopPlanned = true;
        if (hasSystemd && (is("is-enabled") || is("is-active"))) {
            plan.add("stop and disable " + unit, () -> {
                systemctl("stop", unit);
                systemctl("disable", unit);
            });
        }
        Optional<ProcessHandle> running = process.find();
        if (running.isPresent()) {
            plan.add(hasSystemd ? "" : "stop " + unit.replace(".service", ""), () -> stop(running.get()));
        }
    }

    private void stop(ProcessHandle running) throws IOException {
        running.destroy();
        if (!Polling.await(PATIENCE, () -> !isRunning())) {
            throw new Failure("process " + running.pid() + " does not stop; end it, and run this again");
        }
    }

    private boolean is(String question) {
        return commands.run("systemctl", question, unit).succeeded();
    }

    private void systemctl(String verb, String what) {
        commands.run("systemctl", verb, what)
                .outOrFail(
                        "systemctl " + verb + " " + what + " failed",
                        "see journalctl -u " + unit + ", and run this again");
    }
}
