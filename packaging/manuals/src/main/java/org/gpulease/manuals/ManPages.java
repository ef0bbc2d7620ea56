package org.gpulease.manuals;

import static java.util.stream.Collectors.joining;

import java.time.LocalDate;
import java.util.Comparator;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Man pages in roff: synopsis, options, subcommands and examples from a command's declaration, and the rest from its
 * template. picocli's own generator writes AsciiDoc, which would bring Ruby into the build.
 */
record ManPages(String version, LocalDate date) {
    String ofProgram(CommandLine program, int section) {
        CommandSpec spec = program.getCommandSpec();
        var page = new StringBuilder(".SH SYNOPSIS\n").append(synopsis(program));
        page.append(".SH DESCRIPTION\n").append(paragraphs(spec.usageMessage().description()));
        page.append(".SH OPTIONS\n").append(arguments(spec, Set.of())).append(examples(spec));
        if (!spec.subcommands().isEmpty()) {
            page.append(".SH COMMANDS\nEach also takes the options above.\n");
            program.getSubcommands().values().forEach(command -> page.append(subcommand(command)));
        }
        return page(spec.name(), section, page.toString());
    }

    String ofConfigFile() {
        return page(
                "gpulease.conf",
                5,
                Setting.all().stream()
                        .map(setting -> item(
                                setting.key() + " = " + setting.label(),
                                setting.description()
                                        + setting.usual()
                                                .map(value -> " Default: " + value + ".")
                                                .orElse("")))
                        .collect(joining()));
    }

    private String page(String name, int section, String generated) {
        // A path or an option that is hyphenated at a line's end cannot be copied.
        return ".TH \"%s\" %d %s \"gpulease %s\"\n.nh\n.ad l\n"
                        .formatted(escape(name.toUpperCase(Locale.ROOT)), section, date, version)
                + Template.fill(name + ".roff", generated);
    }

    private static String subcommand(CommandLine command) {
        CommandSpec spec = command.getCommandSpec();
        return ".SS " + line(spec.qualifiedName())
                + synopsis(command)
                + paragraphs(spec.usageMessage().description())
                + arguments(spec, spec.root().optionsMap().keySet())
                + examples(spec)
                + command.getSubcommands().values().stream()
                        .map(ManPages::subcommand)
                        .collect(joining());
    }

    private static String synopsis(CommandLine command) {
        Help help = new Help(command.getCommandSpec(), Help.defaultColorScheme(Help.Ansi.OFF));
        return ".PP\n" + line(help.synopsis(0).strip().replaceAll("\\s+", " "));
    }

    private static String arguments(CommandSpec spec, Set<String> listedAlready) {
        return Stream.<ArgSpec>concat(
                        spec.positionalParameters().stream(),
                        spec.options().stream()
                                .filter(option -> !listedAlready.contains(option.longestName()))
                                .sorted(Comparator.comparingInt(OptionSpec::order)))
                .filter(argument -> !argument.hidden())
                .map(argument -> item(heading(argument), argument.description()))
                .collect(joining());
    }

    private static String heading(ArgSpec argument) {
        if (argument instanceof OptionSpec option) {
            return String.join(", ", option.names()) + (option.arity().max() > 0 ? " " + option.paramLabel() : "");
        }
        return argument.paramLabel();
    }

    private static String item(String heading, String... lines) {
        return ".TP\n\\fB" + escape(heading) + "\\fR\n"
                + Stream.of(lines).map(ManPages::line).collect(joining(".br\n"));
    }

    /** The indented lines of the help's footer. */
    private static String examples(CommandSpec spec) {
        String examples = Stream.of(spec.usageMessage().footer())
                .filter(text -> text.startsWith("  "))
                .map(text -> line(text.strip()))
                .collect(joining());
        return examples.isEmpty() ? "" : ".PP\nFor example:\n.PP\n.RS 2\n.nf\n" + examples + ".fi\n.RE\n";
    }

    private static String paragraphs(String... texts) {
        return Stream.of(texts)
                .map(text -> ".PP\n" + line(text.replace("%n", " ").strip()))
                .collect(joining());
    }

    private static String line(String text) {
        return (text.startsWith(".") ? "\\&" : "") + escape(text) + "\n";
    }

    /** Keeps groff from setting typographic hyphens and quotes, which a shell would not take. */
    static String escape(String text) {
        return text.replace("\\", "\\e")
                .replace("-", "\\-")
                .replace("'", "\\(aq")
                .replace("`", "\\(ga");
    }
}
