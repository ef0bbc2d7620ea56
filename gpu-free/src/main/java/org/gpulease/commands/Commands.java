package org.gpulease.commands;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.gpulease.api.Failure;
import org.gpulease.api.Outcome;
import org.gpulease.api.Session;
import org.gpulease.api.Version;
import org.gpulease.api.config.Arguments;
import org.gpulease.api.config.HelpOptions;
import org.gpulease.lease.Capability;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** The commands that people type. They run inside the daemon, so they parse as if the caller were hostile. */
public final class Commands {
    static final String EXIT_CODES = "%nExit status: 0 success, 2 usage, 69 daemon unreachable, 75 no GPU free now,"
            + " 77 not allowed, 1 anything else.";

    private static final int LONGEST_VALUE = 1000;

    private static final List<String> SUBCOMMANDS = List.of(
            "run", "status", "nodes", "usage", "release", "mode", "enter", "drain", "resume", "detach", "attach");

    private Commands() {}

    public static CompletableFuture<Outcome> gpuFree(Session session, List<String> arguments) {
        // Building a parser takes a millisecond, which a call without options is spared.
        return (arguments.isEmpty() ? new GpuFree() : parse(model(new GpuFree()), arguments)).run(session);
    }

    public static CompletableFuture<Outcome> gpulease(Session session, List<String> arguments) {
        if (arguments.equals(List.of("run", "--"))) {
            return new Run().run(session);
        }
        // Building a subcommand's model is much of a parse's cost, so build only the one that is named.
        boolean named = !arguments.isEmpty() && SUBCOMMANDS.contains(arguments.get(0));
        return parse(gpulease(named ? arguments.subList(0, 1) : SUBCOMMANDS), arguments)
                .run(session);
    }

    /** Both programs with all their subcommands, for man pages and completion. */
    public static List<CommandLine> models() {
        return List.of(model(new GpuFree()), gpulease(SUBCOMMANDS));
    }

    private static CommandLine gpulease(List<String> subcommands) {
        var command = model(new Gpulease());
        for (String name : subcommands) {
            command.addSubcommand(
                    switch (name) {
                        case "run" -> model(new Run()).setStopAtPositional(true);
                        case "enter" -> model(new Enter());
                        case "status" -> model(new Status());
                        case "nodes" -> model(new Nodes());
                        case "usage" -> model(new Usage());
                        case "release" -> model(new Release());
                        case "mode" -> model(new Mode());
                        case "drain" -> model(new AdminCommands.Drain());
                        case "resume" -> model(new AdminCommands.Resume());
                        case "detach" -> model(new AdminCommands.Detach());
                        default -> model(new AdminCommands.Attach());
                    });
        }
        return command;
    }

    private static CommandLine model(UserCommand command) {
        return new CommandLine(command).addMixin("help", new HelpOptions());
    }

    private static UserCommand parse(CommandLine command, List<String> arguments) {
        Arguments.strict(command)
                .registerConverter(long.class, Values::bytes)
                .registerConverter(Capability.class, Values::capability)
                .registerConverter(Moment.class, Moment::parse);
        List<CommandLine> parsed;
        try {
            parsed = command.parseArgs(arguments.stream().map(Commands::cut).toArray(String[]::new))
                    .asCommandLineList();
        } catch (ParameterException e) {
            throw Failure.usage(Arguments.explain(e));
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
        return Failure.usage(cause + "; see '" + command + " --help'");
    }
}
