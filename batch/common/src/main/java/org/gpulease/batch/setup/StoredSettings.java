package org.gpulease.batch.setup;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.gpulease.api.Failure;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.batch.Disk;

/**
 * Stores the settings that set-up was given or found, for the services to read. They have a file of their own, because
 * a package manager would treat a change to gpulease.conf as the admin's, and ask about it at each upgrade.
 */
public final class StoredSettings {
    private static final String MADE_DIR = "made-config-dir";

    private final ConfigFile config;
    private final Path file;
    private final Path dir;
    private final Journal journal;

    public StoredSettings(ConfigFile config, Journal journal) {
        this.config = config;
        this.journal = journal;
        file = config.ofSetup();
        dir = requireNonNull(file.getParent());
    }

    /**
     * Adds the step that stores the settings, unless they are stored.
     *
     * @param found those that set-up has worked out, by flag
     * @param given those that were flags of this run
     */
    public void plan(SetupPlan plan, Map<String, String> found, Map<String, String> given) throws IOException {
        if (Files.exists(config.path()) && !Files.isRegularFile(config.path())) {
            throw Failure.usage("settings cannot be kept beside " + config.path() + "; give --config a plain file");
        }
        Map<String, String> admins = ConfigFile.readIfThere(config.path());
        given.forEach((flag, value) -> requireStorable(flag, value, admins));
        Map<String, String> values = new TreeMap<>(found);
        values.putAll(ConfigFile.readIfThere(file));
        values.putAll(given);
        values.keySet().removeAll(admins.keySet());
        String text = values.entrySet().stream()
                .map(entry -> entry.getKey().substring(2) + " = " + entry.getValue() + "\n")
                .collect(joining("", "# Written by gpuleased setup. A key in " + config.path() + " wins.\n", ""));
        if (!values.isEmpty() || Files.exists(file)) {
            plan.quietly(this::makeDir);
            plan.write("keep the settings for this host in " + file, file, text);
        }
    }

    /** The configuration file's directory. */
    public Path dir() {
        return dir;
    }

    private void requireStorable(String flag, String value, Map<String, String> admins) {
        if (!admins.getOrDefault(flag, value).equalsIgnoreCase(value)) {
            throw Failure.usage("%s has %s = %s, which the services would go by; change it there, and restart them"
                    .formatted(config.path(), flag.substring(2), admins.get(flag)));
        }
        if (!value.matches("[ -~&&[^#]]+")) {
            throw Failure.usage("setup cannot keep " + flag + " " + value + "; write that in " + config.path());
        }
    }

    public void makeDir() throws IOException {
        if (!Files.exists(dir)) {
            journal.note(MADE_DIR);
            Files.createDirectories(dir);
        }
    }

    public void planUndo(SetupPlan plan) throws IOException {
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
