package org.gpulease.admin;

import org.gpulease.admin.plugins.BatchPlugins;
import org.gpulease.api.Failure;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** gpuleased generate, which only groups its subcommands. */
@Command(
        name = "generate",
        abbreviateSynopsis = true,
        synopsisSubcommandLabel = "WHAT",
        modelTransformer = Generate.Generators.class,
        description = "Prints a batch system's GPU configuration for this host, from the hardware. It needs neither the"
                + " daemon nor root, and changes nothing.%n")
final class Generate {
    static final class Generators implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec generate) {
            BatchPlugins.all().stream()
                    .flatMap(plugin -> plugin.generators().stream())
                    .forEach(generator -> generate.addSubcommand(null, new CommandLine(generator)));
            return generate;
        }
    }

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    private boolean help;

    /** For arguments that do not start with a subcommand. */
    void explain(CommandLine command, String[] arguments) {
        command.setUnmatchedArgumentsAllowed(true).setExpandAtFiles(false).parseArgs(arguments);
        if (!help) {
            throw Failure.usage("'generate' must be followed by what to print; write one of "
                    + String.join(", ", command.getSubcommands().keySet()) + ", and then any options");
        }
        command.usage(System.out);
    }
}
