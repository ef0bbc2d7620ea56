package org.gpulease.batch.setup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import org.gpulease.api.Failure;
import org.gpulease.batch.Disk;

/**
 * Notes on what set-up has changed, for undoing it. Each is stored before its change is made, so after a crash there may
 * be a note of a change that never happened.
 */
public final class Journal {
    private static final String FORMAT = "format";
    private static final String VERSION = "1";
    private static final String MADE_STATE_DIR = "made-state-dir";

    private final Path file;
    private final Properties entries = new Properties();

    public Journal(Path stateDir) throws IOException {
        file = stateDir.resolve("setup.properties");
        try {
            entries.load(new StringReader(Disk.read(file)));
        } catch (IllegalArgumentException damaged) {
            entries.clear();
        }
        if (exists() && !VERSION.equals(entries.getProperty(FORMAT))) {
            throw new Failure(
                    file + " is damaged or of a later release; use the release that wrote it, or move it away and"
                            + " take back its changes to the batch system by hand");
        }
    }

    public boolean exists() {
        return Files.exists(file);
    }

    public boolean has(String key) {
        return entries.containsKey(key);
    }

    public Optional<String> get(String key) {
        return Optional.ofNullable(entries.getProperty(key));
    }

    /** The entries whose keys have this prefix, by the rest of their keys. */
    public Map<String, String> under(String prefix) {
        Map<String, String> found = new TreeMap<>();
        entries.stringPropertyNames().stream()
                .filter(key -> key.startsWith(prefix))
                .forEach(key -> found.put(key.substring(prefix.length()), entries.getProperty(key)));
        return found;
    }

    public void note(String key) throws IOException {
        note(key, "");
    }

    /** The first value stays, since it is the one to go back to. */
    public void note(String key, String value) throws IOException {
        if (entries.putIfAbsent(key, value) == null) {
            store();
        }
    }

    public void drop(String key) throws IOException {
        if (entries.remove(key) != null) {
            store();
        }
    }

    private void store() throws IOException {
        if (!Files.exists(stateDir())) {
            entries.setProperty(MADE_STATE_DIR, "");
            Files.createDirectories(stateDir());
        }
        entries.setProperty(FORMAT, VERSION);
        var text = new ByteArrayOutputStream();
        entries.store(text, "What 'gpuleased setup --undo' has to put back.");
        Disk.create(file, text.toString(ISO_8859_1), "rw-r--r--");
    }

    public void delete() throws IOException {
        Disk.dropDraft(file);
        Files.deleteIfExists(file);
        if (has(MADE_STATE_DIR)) {
            Disk.deleteIfEmpty(stateDir());
        }
    }

    public Path stateDir() {
        return requireNonNull(file.getParent());
    }
}
