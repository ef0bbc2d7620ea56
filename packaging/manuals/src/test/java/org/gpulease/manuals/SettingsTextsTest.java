package org.gpulease.manuals;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.gpulease.api.config.ConfigFile;
import org.gpulease.api.config.Settings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

class SettingsTextsTest {
    @TempDir
    Path dir;

    @Test
    void theCommittedPageIsCurrent() throws IOException {
        Path fresh = Files.writeString(Path.of("target/settings.md"), SettingsTexts.page());
        assertThat(Path.of("../../docs/settings.md"))
                .as("the page is stale; run: cp packaging/manuals/target/settings.md docs/")
                .hasSameTextualContentAs(fresh);
    }

    @Test
    void theInstalledFileSetsNothing() {
        assertThat(SettingsTexts.configFile().lines())
                .allMatch(line -> line.isEmpty() || line.startsWith("#"))
                .allMatch(line -> line.length() <= 80);
    }

    @Test
    void removingTheSignBeforeADefaultChangesNothing() throws IOException {
        String active = SettingsTexts.configFile().replaceAll("(?m)^#([a-z-]+ = [^A-Z]+)$", "$1");
        assertThat(active.lines())
                .contains("compute-mode = exclusive_process", "peer-port = 15012", "#torque-bin = DIR");
        assertThat(valuesFrom(active)).isEqualTo(valuesFrom(""));
        assertThat(valuesFrom(active.replace("15012", "15013"))).isNotEqualTo(valuesFrom(""));
    }

    private List<Object> valuesFrom(String text) throws IOException {
        Path file = Files.writeString(dir.resolve("gpulease.conf"), text);
        var config = new ConfigFile();
        CommandSpec settings = CommandSpec.forAnnotatedObject(new Settings());
        config.parse(new CommandLine(config).addMixin("settings", settings), "--config", file.toString());
        return settings.options().stream().<Object>map(OptionSpec::getValue).toList();
    }
}
