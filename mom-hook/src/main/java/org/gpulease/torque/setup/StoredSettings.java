package org.gpulease.torque.setup;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.config.ConfigFile;

/**
 * Keeps what set-up was told and what it found, for the services to read. That has a file of its own, since a package
 * manager would take a change to the configuration file for the admin's, and ask about it or save a copy.
 */
final class StoredSettings {
    /** On the PATH of a systemd service, and among the places where the prologue looks for qalter. */
    private static final Set<Path> ON_PATH = Set.of(Path.of("/usr/bin"), Path.of("/usr/local/bin"));

    private static final String MADE_DIR = "made-config-dir";
    private static final String TORQUE_BIN = "torque-bin";

    private final ConfigFile config;
    private final Path file;
    private final Path dir;
    private final Path torqueBinFile;
    private final Journal journal;

    StoredSettings(ConfigFile config, Journal journal) {
        this.config = config;
        this.journal = journal;
        file = config.ofSetup();
        dir = requireNonNull(file.getParent());
        torqueBinFile = dir.resolve(TORQUE_BIN);
    }

    /** @param given the settings that were flags of this run, by flag */
    void plan(Plan plan, Host host, Map<String, String> given) throws IOException {
        if (Files.exists(config.path()) && !Files.isRegularFile(config.path())) {
            throw new Failure(
                    ExitCode.USAGE, "settings cannot be kept beside " + config.path() + "; give --config a plain file");
        }
        Map<String, String> admins = ConfigFile.readIfThere(config.path());
        given.forEach((flag, value) -> requireStorable(flag, value, admins));
        Map<String, String> values = found(host);
        values.putAll(ConfigFile.readIfThere(file));
        values.putAll(given);
        values.keySet().removeAll(admins.keySet());
        String text = values.entrySet().stream()
                .map(entry -> entry.getKey().substring(2) + " = " + entry.getValue() + "\n")
                .collect(joining("", "# Written by gpuleased setup. A key in " + config.path() + " wins.\n", ""));
        if ((!values.isEmpty() || Files.exists(file)) && !text.equals(Disk.read(file))) {
            plan.add(
                    "keep the settings for this host in " + file, file, Disk.read(file), text, () -> write(file, text));
        }
        Optional<Path> torqueBin = unusual(host.torqueBin());
        if (host.isNode() && torqueBin.isPresent() && !Disk.exists(torqueBinFile)) {
            String name = torqueBin.get() + "\n";
            plan.add("tell the prologue where qalter is", torqueBinFile, "", name, () -> {
                journal.note(TORQUE_BIN, name);
                write(torqueBinFile, name);
            });
        }
    }

    private static Map<String, String> found(Host host) {
        Map<String, String> values = new TreeMap<>();
        unusual(host.torqueBin()).ifPresent(bin -> values.put("--torque-bin", bin.toString()));
        unusual(host.mauiBin())
                .filter(bin -> host.needsGate())
                .ifPresent(bin -> values.put("--maui-bin", bin.toString()));
        if (host.isNode() && !host.torqueHome().equals(Host.USUAL_TORQUE_HOME)) {
            values.put("--torque-home", host.torqueHome().toString());
        }
        return values;
    }

    private static Optional<Path> unusual(Optional<Path> bin) {
        return bin.map(Path::toAbsolutePath).filter(path -> !ON_PATH.contains(path));
    }

    private void requireStorable(String flag, String value, Map<String, String> admins) {
        if (!admins.getOrDefault(flag, value).equalsIgnoreCase(value)) {
            throw new Failure(
                    ExitCode.USAGE,
                    "%s has %s = %s, which the services would go by; change it there, and restart them"
                            .formatted(config.path(), flag.substring(2), admins.get(flag)));
        }
        if (!value.matches("[ -~&&[^#]]+")) {
            throw new Failure(
                    ExitCode.USAGE, "setup cannot keep " + flag + " " + value + "; write that in " + config.path());
        }
    }

    private void write(Path to, String text) throws IOException {
        if (!Files.exists(dir)) {
            journal.note(MADE_DIR);
            Files.createDirectories(dir);
        }
        Disk.create(to, text, "rw-r--r--");
    }

    void planUndo(Plan plan) throws IOException {
        if (journal.get(TORQUE_BIN).equals(Optional.of(Disk.read(torqueBinFile)))) {
            plan.add("delete " + torqueBinFile, () -> Files.delete(torqueBinFile));
        }
        if (Files.exists(file)) {
            plan.add("delete " + file, () -> Files.delete(file));
        }
        plan.quietly(() -> {
            Disk.dropDraft(file);
            if (journal.has(MADE_DIR)) {
                Disk.deleteIfEmpty(dir);
            }
        });
    }
}
