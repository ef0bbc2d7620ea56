package org.gpulease.api.config;

import picocli.CommandLine.Option;

/** The options of every command. */
public final class HelpOptions {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            order = 100,
            description = "Shows this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            order = 101,
            description = "Shows the version.")
    boolean version;
}
