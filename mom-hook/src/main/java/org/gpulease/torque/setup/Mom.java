package org.gpulease.torque.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.gpulease.api.Failure;
import org.gpulease.batch.Matches;
import org.gpulease.batch.Polling;
import org.gpulease.batch.Programs;
import org.gpulease.batch.RunningProgram;
import org.gpulease.batch.setup.MarkedFile;
import org.gpulease.torque.site.MomConfig;
import org.gpulease.torque.site.TorqueHost;
import org.gpulease.torque.site.TorqueVersion;

/** The pbs_mom that runs here, which has answered momctl. */
record Mom(RunningProgram process, Programs commands, String diagnosis) {
    private static final Pattern HOST = Pattern.compile("Host: *[^/\\s]*/(\\S+)");
    private static final Pattern COPY_COMMAND = Pattern.compile("rcpcmd=(/[^'\\n]*)");
    private static final Path XAUTH = Path.of("/usr/bin/xauth");
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    /** @throws Failure if it could not be made to read its configuration again without harm */
    static Mom reach(TorqueHost host, RunningProgram process) throws IOException {
        Path config = host.momConfigFile();
        Path usual = host.momPriv().resolve("config");
        if (!config.equals(usual) && !(Files.exists(usual) && Files.isSameFile(config, usual))) {
            throw new Failure("pbs_mom was started with -c, but after SIGHUP it reads only %s; run ln -sf %s %1$s"
                    .formatted(usual, config));
        }
        if (host.momIgnoresConfig()) {
            throw new Failure(
                    "pbs_mom would ignore %1$s, which others can write; run chmod go-w %1$s".formatted(config));
        }
        // It does not answer while it waits for a hook.
        var commands = new Programs(host.torqueBin(), Duration.ofSeconds(60));
        return new Mom(process, commands, ask(commands, "-d", "0"));
    }

    private static String ask(Programs commands, String... question) {
        return commands.run("momctl", question)
                .outOrFail(
                        "momctl does not reach pbs_mom",
                        "give --torque-bin if it is not on PATH, and run this again once 'momctl -d 0' works");
    }

    Optional<TorqueVersion> version() {
        return TorqueVersion.in(diagnosis);
    }

    Optional<String> hostName() {
        return Matches.first(HOST, diagnosis);
    }

    /**
     * Makes this the configuration, and returns once pbs_mom has read it.
     *
     * <p>Since 5.0.3, SIGHUP also wipes three values that only a start gives their defaults; without the copy command,
     * for one, no job's output leaves the node. And it does not wipe a privileged starter. So for that moment the file
     * also has lines that keep those right.
     */
    void reload(MarkedFile config, String text) throws IOException {
        var wanted = new MomConfig(text);
        Map<String, String> kept = new TreeMap<>();
        if (version().map(TorqueVersion::forgetsOnReload).orElse(true)) {
            hostName().ifPresent(name -> kept.put("$mom_host", name));
            if (wanted.value("$rcp_cmd").isEmpty()) {
                Matches.first(COPY_COMMAND, ask(commands, "-q", "rcpcmd"))
                        .ifPresent(command -> kept.put("$rcpcmd", command.strip()));
            }
            kept.put("$xauthpath", XAUTH.toString());
            kept.put(MomConfig.PRIVILEGED_STARTER, "false");
        }
        config.write(MarkedFile.appended(
                text,
                kept.entrySet().stream()
                        .filter(entry -> wanted.value(entry.getKey()).isEmpty())
                        .map(entry -> entry.getKey() + " " + entry.getValue())
                        .toList()));
        process.hangUp("run this again");
        // It reads the file between two rounds of requests, so at the latest between these.
        ask(commands, "-d", "0");
        ask(commands, "-d", "0");
        config.write(text);
    }

    /**
     * Waits for the jobs that are in their prologue or epilogue. They are forks of pbs_mom, and go by the configuration
     * that it had when they began.
     *
     * @return whether there are none left
     */
    boolean awaitHooks() throws IOException {
        List<ProcessHandle> forks = ProcessHandle.of(process.pid()).stream()
                .flatMap(ProcessHandle::children)
                .toList();
        return Polling.await(PATIENCE, () -> forks.stream().noneMatch(Mom::isAtAHook));
    }

    /** An interactive job's forks stay, but below them is its shell, which unlike a hook has PBS_JOBID. */
    private static boolean isAtAHook(ProcessHandle fork) {
        return RunningProgram.isNamed(fork, "pbs_mom")
                && fork.descendants()
                        .filter(below -> !RunningProgram.isNamed(below, "pbs_mom"))
                        .allMatch(below -> RunningProgram.variableOf(below.pid(), "PBS_JOBID")
                                .isEmpty());
    }
}
