package org.gpulease.api.config;

import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.gpulease.api.Failure;

/** The configuration file, with the value of every setting. */
public final class ConfigFileFuzz {
    private static final Path FILE = Path.of(System.getProperty("java.io.tmpdir"), "conf");

    private ConfigFileFuzz() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        Map<String, String> values;
        try {
            values = ConfigFile.read(Files.write(FILE, input));
        } catch (Failure refusal) {
            return;
        }
        assertFalse(values.containsValue(""));
    }
}
