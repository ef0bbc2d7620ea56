package org.gpulease.manuals;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** A function for zsh's own completion system. picocli's script would change the user's options and aliases. */
final class ZshCompletion {
    private ZshCompletion() {}

    static String of(CommandLine program) {
        CommandSpec spec = program.getCommandSpec();
        return "#compdef " + spec.name() + "\n" + body(spec);
    }

    private static String body(CommandSpec spec) {
        var script = new StringBuilder();
        spec.subcommands()
                .forEach((name, command) -> script.append("""
                if ((CURRENT > 2)) && [[ $words[2] == %s ]]; then
                shift words && ((CURRENT--))
                %sreturn
                fi
                """.formatted(name, body(command.getCommandSpec()))));
        return script.append(call(spec)).toString();
    }

    private static String call(CommandSpec spec) {
        List<String> words = new ArrayList<>();
        for (OptionSpec option : spec.options()) {
            for (String name : option.hidden() ? new String[0] : option.names()) {
                words.add(option(name, option));
            }
        }
        spec.positionalParameters()
                .forEach(parameter -> words.add(parameter.isMultiValue() ? "*::command:_normal" : value(parameter)));
        if (!spec.subcommands().isEmpty()) {
            words.add("::command:(" + String.join(" ", spec.subcommands().keySet()) + ")");
        }
        return words.stream()
                .map(word -> " \\\n  '" + word.replace("'", "'\\''") + "'")
                .collect(joining("", "_arguments -S :", "\n"));
    }

    private static String option(String name, OptionSpec option) {
        String description = "[" + escape(String.join(" ", option.description())) + "]";
        return (option.isMultiValue() ? "*" : "")
                + name
                + (option.arity().max() == 0
                        ? description
                        : (name.startsWith("--") ? "=" : "") + description + value(option));
    }

    private static String value(ArgSpec argument) {
        Iterable<String> candidates = argument.completionCandidates();
        String action = candidates != null
                ? "(" + String.join(" ", candidates).toLowerCase(Locale.ROOT) + ")"
                : switch (argument.paramLabel()) {
                    case "DIR" -> "_files -/";
                    case "FILE" -> "_files";
                    case "PROGRAM" -> "_command_names -e";
                    case "HOST" -> "_hosts";
                    case "PID" -> "_pids";
                    default ->
                        argument.paramLabel().contains("|")
                                ? "(" + argument.paramLabel().replace('|', ' ') + ")"
                                : " ";
                };
        return ":" + escape(argument.paramLabel()) + ":" + action;
    }

    private static String escape(String text) {
        return text.replaceAll("[]\\[:\\\\]", "\\\\$0");
    }
}
