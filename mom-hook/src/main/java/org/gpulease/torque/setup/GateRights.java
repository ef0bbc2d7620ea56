package org.gpulease.torque.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpulease.batch.Disk;
import org.gpulease.batch.Programs;
import org.gpulease.batch.setup.Journal;
import org.gpulease.batch.setup.SetupPlan;
import org.gpulease.torque.maui.Conflicts;
import org.gpulease.torque.site.TorqueHost;

/** Makes the gate's user one of Maui's admins, which it must be to lift deferrals, and takes that back. */
record GateRights(TorqueHost host, Journal journal) {
    private static final String USER = TorqueHost.GATE_USER;

    private static final String EDITED = "maui.config";
    private static final String UNTOLD = "maui.untold";
    private static final Pattern ADMINS = Pattern.compile("(?md)^ADMIN1[ \\t=]+([^#\\r\\n\\\\]*[^#\\s\\\\])");
    private static final Pattern OUR_WORD = Pattern.compile("[ \\t]" + USER + "(?![^ \\t])");

    /** The last line wins. */
    private static Optional<MatchResult> admins(String text) {
        return ADMINS.matcher(text).results().reduce((earlier, later) -> later);
    }

    private static List<String> names(MatchResult line) {
        return List.of(line.group(1).split("[ \\t]+", -1));
    }

    void plan(SetupPlan plan) throws IOException {
        Optional<Path> file = host.mauiHome().map(home -> home.resolve("maui.cfg"));
        String text = file.isPresent() ? Disk.read(file.get()) : "";
        Optional<MatchResult> line = admins(text);
        if (line.isEmpty()) {
            plan.advise("no ADMIN1 line of a maui.cfg was found; set MAUIHOMEDIR and run this again, or add " + USER
                    + " to that line yourself and restart Maui");
            return;
        }
        Path config = file.orElseThrow();
        Conflicts.inMaui(config).forEach(conflict -> plan.advise(conflict.message()));
        if (!names(line.get()).contains(USER)) {
            String edited =
                    new StringBuilder(text).insert(line.get().end(), " " + USER).toString();
            plan.add("add " + USER + " to Maui's ADMIN1", config, text, edited, () -> {
                journal.note(EDITED, config.toString());
                journal.note(UNTOLD);
                Disk.edit(config, edited);
            });
            planTelling(plan, edited);
        } else if (journal.has(UNTOLD)) {
            planTelling(plan, text);
        }
    }

    void planUndo(SetupPlan plan) throws IOException {
        Optional<Path> config = journal.get(EDITED).map(Path::of).filter(Files::exists);
        if (config.isEmpty()) {
            return;
        }
        String text = Disk.read(config.get());
        String edited = ADMINS.matcher(text)
                .replaceAll(line ->
                        Matcher.quoteReplacement(OUR_WORD.matcher(line.group()).replaceAll("")));
        plan.add(
                "take " + USER + " out of Maui's ADMIN1",
                config.get(),
                text,
                edited,
                () -> Disk.edit(config.get(), edited));
        planTelling(plan, edited);
    }

    /** Maui reads its file only when it starts, and a restart makes it undercount the jobs that run. */
    private void planTelling(SetupPlan plan, String text) {
        List<String> arguments = new ArrayList<>(List.of("ADMIN1"));
        admins(text).ifPresent(line -> arguments.addAll(names(line)));
        String command = "changeparam " + String.join(" ", arguments);
        if (host.maui().isPresent() && arguments.size() > 1) {
            plan.add("tell the running Maui: " + command, () -> {
                Programs.Result result =
                        new Programs(host.mauiBin(), Duration.ofSeconds(60)).run("changeparam", arguments);
                if (!result.out().contains("parameters modified")) {
                    plan.advise("Maui did not take that from root; as its first admin, run: " + command);
                }
            });
        }
        plan.quietly(() -> journal.drop(UNTOLD));
    }
}
