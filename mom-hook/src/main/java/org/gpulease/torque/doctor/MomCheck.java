package org.gpulease.torque.doctor;

import static org.gpulease.batch.doctor.Finding.word;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.gpulease.batch.doctor.FileMode;
import org.gpulease.batch.doctor.Finding;
import org.gpulease.torque.site.MomConfig;
import org.gpulease.torque.site.TorqueHost;

/** What pbs_mom's configuration says of the job starter, the hooks' time limit and the capacity report. */
record MomCheck(TorqueHost host, MomConfig config, Scripts scripts) {
    private static final String PRIVILEGED = MomConfig.PRIVILEGED_STARTER;
    private static final String ALARM = "$prologalarm";

    /** The prologue gives up after 75 s, and pbs_mom's alarm comes 10 s early. */
    private static final int SHORTEST_ALARM_SECONDS = 90;

    List<Finding> starter() throws IOException {
        List<Finding> faults = new ArrayList<>();
        Optional<Path> starter = config.value(MomConfig.JOB_STARTER).map(host.momPriv()::resolve);
        if (starter.isEmpty()) {
            faults.add(Finding.fail(
                    host.momConfigFile() + " has no $job_starter, so jobs are not shown their GPUs",
                    "gpuleased setup"));
        } else if (!scripts.reaches(starter.get(), "job-starter")) {
            faults.add(Finding.fail(
                    "$job_starter %s does not run %s".formatted(starter.get(), scripts.named("job-starter")),
                    "gpuleased setup"));
        } else {
            for (Path script : new LinkedHashSet<>(List.of(starter.get(), scripts.named("job-starter")))) {
                closedToUsers(script).ifPresent(faults::add);
            }
        }
        Path file = host.momConfigFile();
        if (host.momIgnoresConfig()) {
            faults.add(Finding.fail(
                    "pbs_mom ignores " + file + ", which others can write", andRestart("chmod go-w " + word(file))));
        }
        if (config.isOn(PRIVILEGED)) {
            faults.add(Finding.fail(PRIVILEGED + " is on, so jobs run as root", set(PRIVILEGED, "false")));
        }
        config.seconds(ALARM)
                .filter(seconds -> seconds < SHORTEST_ALARM_SECONDS)
                .ifPresent(seconds -> faults.add(Finding.fail(
                        "%s %s can kill a prologue that still waits for another node".formatted(ALARM, seconds),
                        set(ALARM, "300"))));
        return Finding.orOk(faults, "jobs start through gpulease's job starter, as their own user");
    }

    /** The starter runs as the job's user. */
    private static Optional<Finding> closedToUsers(Path script) throws IOException {
        List<String> commands = new ArrayList<>();
        Path file = script.toRealPath();
        if (!FileMode.of(file).hasAll(0105)) {
            commands.add("chmod a+rx " + word(file));
        }
        for (Path dir = file.getParent(); dir != null; dir = dir.getParent()) {
            if (!FileMode.of(dir).hasAll(0001)) {
                commands.add("chmod a+x " + word(dir));
            }
        }
        return commands.isEmpty()
                ? Optional.empty()
                : Optional.of(Finding.fail(
                        "users cannot run " + script + ", so no job starts", String.join(" && ", commands)));
    }

    /** The faults in the line {@code gpulease !capacity}, through which alone Maui counts this node's GPUs. */
    List<Finding> capacity() {
        List<Finding> faults = new ArrayList<>();
        if (config.capacityCommand().stream()
                .flatMap(Pattern.compile("[!\\s'\"]+")::splitAsStream)
                .map(host.momPriv()::resolve)
                .noneMatch(file -> Files.isExecutable(file) && scripts.reaches(file, "capacity"))) {
            faults.add(Finding.fail(
                    "no line of %s runs %s, so Maui cannot count this node's GPUs"
                            .formatted(host.momConfigFile(), scripts.named("capacity")),
                    "gpuleased setup"));
        }
        if (config.value("size").isPresent()) {
            faults.add(Finding.fail(
                    host.momConfigFile() + " has a size line, which Maui may take for this node's GPUs",
                    edit("s/^\\s*size\\b/#&/I")));
        }
        return faults;
    }

    private String set(String key, String value) {
        return edit("s/^\\s*\\%1$s\\b.*/%1$s %2$s/I".formatted(key, value));
    }

    private String edit(String script) {
        return andRestart("sed -i --follow-symlinks " + word(script) + " " + word(host.momConfigFile()));
    }

    /** Not SIGHUP, which wipes the copy command and other defaults, and leaves a privileged starter on. */
    private String andRestart(String command) {
        return command + (host.mom().isPresent() ? " && systemctl restart pbs_mom" : "");
    }
}
