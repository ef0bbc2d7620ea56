package org.gpulease.commands;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.api.Version;
import org.gpulease.api.config.Mistake;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** The commands that people type. They run inside the daemon, so they parse as if the caller were hostile. */
public final class Commands {
    static final String EXIT_CODES = "%nExit status: 0 success, 2 usage, 69 daemon unreachable, 75 no GPU free now,"
            + " 77 not allowed, 1 anything else.";

    private static final int LONGEST_VALUE = 1000;

    private static final List<String> SUBCOMMANDS =
            List.of("run", "status", "nodes", "usage", "release", "mode", "drain", "resume", "detach", "attach");

    private static final RecentParses GPU_FREE =
            new RecentParses(arguments -> parse(new CommandLine(new GpuFree()), arguments));
    private static final RecentParses GPULEASE = new RecentParses(arguments -> {
        // Building a subcommand's model is much of a parse's cost, so build only the one that is named.
        boolean named = !arguments.isEmpty() && SUBCOMMANDS.contains(arguments.get(0));
        return parse(gpulease(named ? arguments.subList(0, 1) : SUBCOMMANDS), arguments);
    });

    private Commands() {}

    public static CompletableFuture<Outcome> gpuFree(Session session, List<String> arguments) {
        return GPU_FREE.of(arguments).run(session);
    }

    public static CompletableFuture<Outcome> gpulease(Session session, List<String> arguments) {
        return GPULEASE.of(arguments).run(session);
    }

    /** Both programs with all their subcommands, for man pages and completion. */
    public static List<CommandLine> models() {
        return List.of(new CommandLine(new GpuFree()), gpulease(SUBCOMMANDS));
    }

    private static CommandLine gpulease(List<String> subcommands) {
        var command = new CommandLine(new Gpulease());
        for (String name : subcommands) {
            command.addSubcommand(
                    switch (name) {
                        case "run" -> new CommandLine(new Run()).setStopAtPositional(true);
                        case "status" -> new CommandLine(new Status());
                        case "nodes" -> new CommandLine(new Nodes());
                        case "usage" -> new CommandLine(new Usage());
                        case "release" -> new CommandLine(new Release());
                        case "mode" -> new CommandLine(new Mode());
                        case "drain" -> new CommandLine(new Drain());
                        case "resume" -> new CommandLine(new Resume());
                        case "detach" -> new CommandLine(new Detach());
                        default -> new CommandLine(new Attach());
                    });
        }
        return command;
    }

    private static UserCommand parse(CommandLine command, List<String> arguments) {
        command.setExpandAtFiles(false).setInterpolateVariables(false).setCaseInsensitiveEnumValuesAllowed(true);
        List<CommandLine> parsed;
        try {
            parsed = command.parseArgs(arguments.stream().map(Commands::cut).toArray(String[]::new))
                    .asCommandLineList();
        } catch (ParameterException e) {
            throw new Failure(ExitCode.USAGE, Mistake.explain(e));
        }
        for (CommandLine part : parsed) {
            for (OptionSpec option : part.getParseResult().matchedOptions()) {
                if (option.originalStringValues().stream().anyMatch(value -> value.length() > LONGEST_VALUE)) {
                    throw usage(
                            part.getCommandSpec().qualifiedName(),
                            "the value of " + option.longestName() + " is over " + LONGEST_VALUE + " characters long");
                }
            }
            if (part.isUsageHelpRequested()) {
                return printing(part.getUsageMessage(CommandLine.Help.Ansi.OFF));
            } else if (part.isVersionHelpRequested()) {
                return printing(Version.LINE + "\n");
            }
        }
        return parsed.get(parsed.size() - 1).getCommand();
    }

    /** Converting a huge word can take minutes. Only those of a command to run may be long, and they are just counted. */
    private static String cut(String word) {
        return word.substring(0, Math.min(word.length(), 2 * LONGEST_VALUE));
    }

    private static UserCommand printing(String text) {
        return session -> {
            session.caller().print(text);
            return completedFuture(Outcome.SUCCESS);
        };
    }

    static Failure usage(String command, String cause) {
        return new Failure(ExitCode.USAGE, cause + "; see '" + command + " --help'");
    }
}
