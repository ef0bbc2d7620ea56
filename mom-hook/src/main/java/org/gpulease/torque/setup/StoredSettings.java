package org.gpulease.torque.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;

/** Puts what set-up was told and what it found into gpulease's configuration, for the services to read. */
final class StoredSettings {
    /** On the PATH of a systemd service, and among the places where the prologue looks for qalter. */
    private static final Set<Path> ON_PATH = Set.of(Path.of("/usr/bin"), Path.of("/usr/local/bin"));

    private final MarkedFile config;
    private final Path torqueBinFile;
    private final Journal journal;

    StoredSettings(Path file, Journal journal) {
        config = new MarkedFile(file, journal);
        torqueBinFile = file.resolveSibling("torque-bin");
        this.journal = journal;
    }

    /** @param given the settings that were flags of this run, by key */
    void plan(Plan plan, Host host, Map<String, String> given) throws IOException {
        Map<String, String> values = new TreeMap<>();
        Optional<Path> torqueBin = host.torqueBin().filter(dir -> !ON_PATH.contains(dir));
        torqueBin.ifPresent(dir -> values.put("torque-bin", dir.toString()));
        if (host.isNode() && !host.torqueHome().equals(Host.USUAL_TORQUE_HOME)) {
            values.put("torque-home", host.torqueHome().toString());
        }
        host.mauiBin()
                .filter(dir -> host.needsGate() && !ON_PATH.contains(dir))
                .ifPresent(dir -> values.put("maui-bin", dir.toString()));
        config.siteText().lines().forEach(line -> values.remove(key(line)));
        config.ourLines()
                .forEach(line -> values.put(
                        key(line), line.substring(line.indexOf('=') + 1).strip()));
        values.putAll(given);
        values.forEach(StoredSettings::requirePlain);
        List<String> lines = values.entrySet().stream()
                .map(entry -> entry.getKey() + " = " + entry.getValue())
                .toList();
        String text = config.with(lines, line -> values.containsKey(key(line)));
        if (Files.exists(config.path()) && !Files.isRegularFile(config.path())) {
            throw new Failure(ExitCode.USAGE, config.path() + " cannot hold settings; give --config a plain file");
        }
        config.planEdit(plan, "keep " + String.join(", ", values.keySet()) + " in " + config.path(), text);
        if (host.isNode() && torqueBin.isPresent() && !Disk.exists(torqueBinFile)) {
            String name = torqueBin.get() + "\n";
            plan.add("tell the prologue where qalter is", torqueBinFile, "", name, () -> {
                journal.note("torque-bin", name);
                Disk.create(torqueBinFile, name, "rw-r--r--");
            });
        }
    }

    private static void requirePlain(String key, String value) {
        if (!value.matches("[ -~&&[^#]]+")) {
            throw new Failure(
                    ExitCode.USAGE,
                    "setup cannot store " + key + " = " + value + "; use only ASCII without #, or write the line"
                            + " yourself");
        }
    }

    private static String key(String line) {
        return line.replaceFirst("(?s)=.*", "").replaceAll("[^!-~]", "").toLowerCase(Locale.ROOT);
    }

    void planUndo(Plan plan) throws IOException {
        if (journal.get("torque-bin").equals(Optional.of(Disk.read(torqueBinFile)))) {
            plan.add("delete " + torqueBinFile, () -> Files.delete(torqueBinFile));
        }
        config.planRestoring(plan);
    }
}
