package org.gpulease.manuals;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.gpulease.api.config.Settings;
import org.gpulease.api.config.TimeSpan;
import org.gpulease.api.config.Xids;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

/** A setting as {@link Settings} declares it. */
record Setting(String key, String label, Optional<String> usual, String description) {
    static List<Setting> all() {
        return new CommandLine(new Settings())
                .getCommandSpec().options().stream().map(Setting::of).toList();
    }

    private static Setting of(OptionSpec option) {
        Object value = option.getValue() instanceof Duration time ? TimeSpan.format(time) : option.getValue();
        // The others stand for "not set", which no line of the file can say.
        boolean plain = value instanceof Number
                || value instanceof Boolean
                || value instanceof Enum
                || value instanceof Path
                || value instanceof Xids
                || value instanceof String;
        return new Setting(
                option.longestName().substring(2),
                option.paramLabel(),
                plain ? Optional.of(String.valueOf(value)) : Optional.empty(),
                String.join(" ", option.description()));
    }
}
