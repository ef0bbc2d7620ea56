package org.gpulease.manuals;

import static java.util.stream.Collectors.joining;

import java.util.regex.Pattern;

/** The list of settings, as a page of the docs and as the configuration file that is installed. */
final class SettingsTexts {
    private static final Pattern LINE = Pattern.compile("(.{1,76}|\\S+)(?: |$)");

    private SettingsTexts() {}

    static String page() {
        String rows = Setting.all().stream()
                .map(setting -> "| `%s` | %s | %s | %s |\n"
                        .formatted(
                                setting.key(),
                                cell(setting.label()),
                                setting.usual().map(value -> "`" + value + "`").orElse("not set"),
                                cell(setting.description())))
                .collect(joining());
        return Template.fill("settings.md", rows);
    }

    /** Every line is a comment, so that a site follows each default that it has not chosen to change. */
    static String configFile() {
        String entries = Setting.all().stream()
                .map(setting -> "\n%s#%s = %s\n"
                        .formatted(
                                comment(setting.description()),
                                setting.key(),
                                setting.usual().orElse(setting.label())))
                .collect(joining());
        return Template.fill("gpulease.conf", entries);
    }

    private static String cell(String text) {
        return text.replace("|", "\\|");
    }

    private static String comment(String text) {
        return LINE.matcher(text)
                .results()
                .map(line -> "# " + line.group(1) + "\n")
                .collect(joining());
    }
}
